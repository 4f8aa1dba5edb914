from . import r as r
from .errors import OddpointError as OddpointError
from .errors import OddpointWarning as OddpointWarning
from .errors import SingularError as SingularError
from .files import read_table as read_table
from .present import plots as plots
from .review import Review as Review
from .rules.explanation import Explanation as Explanation
from .samples import sample_data as sample_data
from .samples import sample_path as sample_path
from .screening.comparison import Comparison as Comparison
from .screening.comparison import compare as compare
from .screening.protocol import Protocol as Protocol
from .screening.reference import GroupReference as GroupReference
from .screening.reference import Reference as Reference
from .screening.result import Screening as Screening
from .screening.screen import screen as screen
from .sensitivity import Sensitivity as Sensitivity

__version__: str
