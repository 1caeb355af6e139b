"""The fitted model, from a table to answers. It knows nothing of files or of how results look.

`preparing` reads a table under the user's `options` and picks its `columns`, `scoring` answers
the examples as if they were new, and `fitting` makes a `Fitted` of the results. That never changes:
adding examples makes a new one. `state` is its stored form.
"""

from nearkin.model.examples import Examples
from nearkin.model.fitted import Fitted, Guesses
from nearkin.model.fitting import fit_prepared
from nearkin.model.options import Options
from nearkin.model.preparing import Prepared, prepare
from nearkin.model.scoring import Scorer

__all__ = [
    "Examples",
    "Fitted",
    "Guesses",
    "Options",
    "Prepared",
    "Scorer",
    "fit_prepared",
    "prepare",
]
