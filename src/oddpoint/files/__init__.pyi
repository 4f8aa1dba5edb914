from .read import can_stream as can_stream
from .read import read_batches as read_batches
from .read import read_table as read_table
from .write import check_output as check_output
from .write import write_batches as write_batches
from .write import write_table as write_table
