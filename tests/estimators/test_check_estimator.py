import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import nearkin
from nearkin import estimators

PLACES = "weights scale votes, not places, so a weight of 2 is not a repeated row"
TOO_FAR = "the check's queries have no example within the default radius"
EQUIVALENCE = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
WEIGHTED = ["check_classifiers_one_label_sample_weights", "check_class_weight_classifiers"]


def expected_failures(estimator):
    if isinstance(estimator, nearkin.KNeighborsClassifier):
        return dict.fromkeys(EQUIVALENCE, PLACES)
    if isinstance(estimator, nearkin.KNeighborsClassifierCV):
        return {
            "check_class_weight_classifiers": "accuracy picks the k that the weights sway least"
        }
    if isinstance(estimator, nearkin.RadiusNeighborsClassifier):
        return dict.fromkeys([*EQUIVALENCE, *WEIGHTED], TOO_FAR)
    return {}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [getattr(estimators, name)() for name in estimators.__all__],
    expected_failed_checks=expected_failures,
)
def test_meets_scikit_learns_checks(estimator, check):
    check(estimator)
