from . import r as r
from .errors import OddpointError as OddpointError
from .errors import OddpointWarning as OddpointWarning
from .errors import SingularError as SingularError

__version__: str
