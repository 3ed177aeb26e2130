"""The exact names that a saved model may hold. Loading imports and builds nothing else."""

from functools import cache

from sklearn import model_selection
from sklearn.utils import all_estimators

from casebook.cases.glass.chemistry import Chemistry
from casebook.learn.encoding import DateParts, Words
from casebook.learn.frozen import FrozenNetwork

# What a model may be built from, besides scikit-learn's estimators.
OTHER_CLASSES = (
    Chemistry,
    DateParts,
    FrozenNetwork,
    Words,
    model_selection.KFold,
    model_selection.LeaveOneOut,
    model_selection.StratifiedKFold,
    model_selection.TimeSeriesSplit,
)
# Parts of fitted estimators that skops does not trust by itself. Never remove one: a saved
# model may hold it. Never trust a prefix: a module also offers whatever it has imported.
INNER_NAMES = (
    "numpy.dtype",
    "scipy._lib.array_api_compat.numpy._aliases.asarray",
    "scipy.interpolate._bsplines.BSpline",
    "scipy.interpolate._bsplines._BSpline",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels.ConstantKernel",
    "sklearn.gaussian_process.kernels.Product",
    "sklearn.gaussian_process.kernels.RBF",
    "sklearn.metrics._dist_metrics.ChebyshevDistance64",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.metrics._dist_metrics.MinkowskiDistance64",
    "sklearn.multiclass._ConstantPredictor",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
)


def public_name(kind: type) -> str:
    """Without private modules, since those move between releases."""
    return f"{kind.__module__.split('._')[0]}.{kind.__name__}"


@cache
def buildable() -> dict[str, type]:
    """The classes that a recipe may name."""
    kinds = [kind for _, kind in all_estimators()] + list(OTHER_CLASSES)
    return {public_name(kind): kind for kind in kinds}


def names_for_skops() -> list[str]:
    """skops adds its own list: scikit-learn's estimators, and plain data."""
    own = [f"{kind.__module__}.{kind.__name__}" for kind in OTHER_CLASSES]
    return [*own, *INNER_NAMES]
