import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from eout.estimators.recognise import SAME_LDA


def holds_lda(value):
    if isinstance(value, tuple | list):
        return any(map(holds_lda, value))
    return isinstance(value, LinearDiscriminantAnalysis)


@pytest.fixture(autouse=True)
def _only_where_lda_has_updates(request):
    """These cases expect updates, but an older scikit-learn's LDA is refitted."""
    given = getattr(request.node, "callspec", None)
    if not SAME_LDA and given and holds_lda(list(given.params.values())):
        pytest.skip("this scikit-learn's LDA is refitted")
