"""What users call and hold. It joins the core to files, and puts results into words."""

from nearkin.api.answers import Answers
from nearkin.api.audit import Audit, audit
from nearkin.api.evaluating import evaluate
from nearkin.api.evaluation import Evaluation
from nearkin.api.explanation import Explanation
from nearkin.api.fitting import fit, load
from nearkin.api.model import Added, Model
from nearkin.api.score import Score

__all__ = [
    "Added",
    "Answers",
    "Audit",
    "Evaluation",
    "Explanation",
    "Model",
    "Score",
    "audit",
    "evaluate",
    "fit",
    "load",
]
