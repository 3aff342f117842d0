"""Anyone's estimator: look inside it, prepare it for one fit, and adapt it to a mixed table.

Pipelines, searches and ensembles hold other estimators. :func:`parts` alone knows how to find
them, and :func:`walk` follows it down.
"""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_regressor
from sklearn.model_selection import check_cv
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, TargetEncoder
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from ..folds import inner_folds
from ..naive_bayes import CountingNB
from ..text._columns import blanked, text_columns
from ..text._features import TextEncoder
from ..text._nb import TextNB
from .code import is_users, reached
from .one_hot import OneHot

MAX_LEVELS = 100  # one-hot columns for each feature, so that an identifier cannot fill the memory

# scikit-learn's other ensembles make an array of a table before their parts see it.
_PASS_TABLES_ON = (
    *("Pipeline", "VotingClassifier", "StackingClassifier", "OneVsRestClassifier"),
    *("CalibratedClassifierCV", "FixedThresholdClassifier", "TunedThresholdClassifierCV"),
)


def parts(model: Any, given: Literal["X", "y", None] = None, *, tried: bool = False) -> list[Any]:
    """List the estimators directly inside a pipeline, a search, an ensemble or a wrapper.

    Parameters
    ----------
    model : estimator
    given : {"X", "y"}, optional
        List only those that get the model's own rows, or that predict its own labels. An ensemble
        may recode the labels, so its parts are not counted among the latter.
    tried : bool, default=False
        Add those that a search may put in the place of some step.
    """
    if _is_pipeline(model):
        steps = [step for _, step in model.steps if step not in (None, "passthrough")]
        return {None: steps, "X": steps[:1], "y": [model.steps[-1][-1]]}[given]
    if given == "y":
        wraps = _is_search(model) or (is_ours(model) and hasattr(model, "estimator"))
        found = [model.estimator] if wraps else []
    else:
        found = [
            part
            for name, part in (
                model.get_params() if isinstance(model, BaseEstimator) else {}
            ).items()
            if isinstance(part, BaseEstimator)
            and "__" not in name
            and (given, name) != ("X", "final_estimator")
        ]
    if tried and _is_search(model):
        grids = getattr(model, "param_grid", None) or getattr(model, "param_distributions", [])
        found += [
            value
            for grid in (grids if isinstance(grids, list) else [grids])
            for values in (grid.values() if isinstance(grid, Mapping) else [])
            for value in (values if isinstance(values, list | tuple) else [])
            if isinstance(value, BaseEstimator)
        ]
    return found


def walk(
    model: Any, given: Literal["X", "y", None] = None, *, tried: bool = False
) -> Iterator[Any]:
    """Yield a model and then its :func:`parts` at any depth, each before its own."""
    yield model
    for part in parts(model, given, tried=tried):
        yield from walk(part, given, tried=tried)


def last_step(model: Any) -> Any:
    """Return the estimator that ends a pipeline, or else the estimator itself."""
    return next(part for part in walk(model, "y") if not _is_pipeline(part))


def fitted_steps(model: Any) -> list[Any]:
    """List what a row passes through in fitted pipelines and searches, the classifier last."""
    if hasattr(model, "best_estimator_"):
        return fitted_steps(model.best_estimator_)
    if not (_is_pipeline(model) and (steps := parts(model))):
        return [model]
    return [*steps[:-1], *fitted_steps(steps[-1])]


def _is_pipeline(model: Any) -> bool:
    steps = getattr(model, "steps", None)  # a user's class may mean something else by the word
    return isinstance(steps, list | tuple) and bool(steps) and isinstance(steps[-1], list | tuple)


def written_here(model: Any) -> bool:
    """Tell whether an estimator's class is one of nbcore's, so that it runs no user's code."""
    return type(model).__module__.startswith("nbcore.")


def is_ours(model: Any) -> bool:
    """Tell whether an estimator's class is one of nbcore's, or derives from one."""
    return _derives_from_ours(type(model))


def _derives_from_ours(cls: type) -> bool:
    return any(base.__module__.startswith("nbcore.") for base in cls.__mro__)


def _is_search(model: Any) -> bool:
    """Recognise a search over parameters; scikit-learn's have no public base class."""
    tried = ("param_grid", "param_distributions", "search_spaces")
    return hasattr(model, "estimator") and any(hasattr(model, name) for name in tried)


def unseeded(model: Any) -> list[str]:
    """Name the ``random_state`` parameters, at any depth, that are left at None."""
    parameters = model.get_params().items()
    return [p for p, v in parameters if p.split("__")[-1] == "random_state" and v is None]


def prepared(estimator: Any, classes: NDArray, seed: int, *, declared: bool = False) -> Any:
    """Clone an estimator, seed what is unseeded, and tell our own classifiers the classes.

    ``declared`` classes, which may have no rows, also reach default estimators and those that a
    search tries.
    """
    model = clone(estimator)
    # Distinct seeds, or the parts of an ensemble would all be alike.
    model.set_params(**{p: (seed + i) % 2**31 for i, p in enumerate(unseeded(model))})
    for part in walk(model, "y", tried=declared):
        if declared and _leaves_default(part):  # as PSONB() does
            part.estimator = part._model
        if _lacks_classes(part):
            part.classes = classes
        if _is_search(part):  # all that follows is inside it, where scorers assume sorted classes
            classes = np.sort(classes)
    return model


def out_of_reach(estimator: Any, classes: NDArray) -> bool:
    """Tell whether one of our classifiers sits where it cannot be told the classes."""
    return any(map(_lacks_classes, walk(last_step(prepared(estimator, classes, 0, declared=True)))))


def _lacks_classes(model: Any) -> bool:
    return is_ours(model) and getattr(model, "classes", ()) is None


def _leaves_default(model: Any) -> bool:
    return is_ours(model) and getattr(model, "estimator", ()) is None and hasattr(model, "_model")


def fit_in_groups(model: Any, X: Any, y: Any, groups: Any) -> Any:
    """Fit an estimator so that its inner folds keep the groups, if there are any, whole.

    Return it or, if it takes only the classes 0, 1, ..., as XGBoost does, what translates for it.
    """

    def is_numbered(y: Any) -> bool:
        whole = np.asarray(y).dtype.kind in "iu"
        return whole and np.array_equal(y, np.unique(y, return_inverse=True)[1])

    def fitted(model: Any, y: Any) -> Any:
        model.fit(X, y, **({} if groups is None else _grouped(model, X, y, groups)))
        if not hasattr(last := last_step(model), "classes_") and is_numbered(y):
            with suppress(AttributeError):  # pipelines and scorers ask for them; cleanlab has none
                last.classes_ = np.unique(y)
        return model

    try:
        return fitted(model, y)
    except (ValueError, TypeError, IndexError, AssertionError) as error:
        takes_any = all(written_here(m) or _from_sklearn(m) for m in walk(model, tried=True))
        if takes_any or is_numbered(y):
            raise
        classes, codes = np.unique(y, return_inverse=True)
        try:
            return NumberedClasses(fitted(clone(model), codes), classes)
        except Exception as other:
            if str(other) != str(error):
                error.args = (f"{error} (and with the classes numbered from 0: {other})",)
            raise error from None


class NumberedClasses(ClassifierMixin, BaseEstimator):
    """A classifier that was fitted on the classes' numbers, and answers with their names."""

    def __init__(self, model: Any, classes_: NDArray) -> None:
        self.model, self.classes_ = model, classes_

    def __getattr__(self, name: str) -> Any:
        if name == "model" or name.startswith("_"):  # copying looks before there is a model
            raise AttributeError(name)
        return getattr(self.model, name)

    def predict(self, X: Any) -> NDArray:
        """Return the predicted classes."""
        return self.classes_[np.ravel(self.model.predict(X)).astype(int)]


def _grouped(model: Any, X: Any, y: Any, groups: Any) -> dict[str, Any]:
    """Return the arguments of ``fit`` that pass the groups on; replace the folds of other parts."""
    routing = get_config()["enable_metadata_routing"]
    if isinstance(model, Pipeline):
        return {
            key if routing else f"{name}__{key}": value
            for name, step in model.steps
            for key, value in _grouped(step, X, y, groups).items()
        }
    if not hasattr(model, "fit"):  # "passthrough"
        return {}
    if has_fit_parameter(model, "groups") and not (routing and _from_sklearn(model)):
        if routing and hasattr(model, "set_fit_request"):
            model.set_fit_request(groups=True)
        return {"groups": groups}
    if _cross_validates(model) and _takes_folds(model):
        model.cv = inner_folds(5 if model.cv is None else model.cv, X, y, groups)
    group_inner_folds(model, X, y, groups)
    return {}


def group_inner_folds(model: Any, X: Any, y: Any, groups: Any) -> None:
    """Give grouped folds to an estimator's parts, which may get only some of these rows."""
    rows = pd.DataFrame({"y": np.asarray(y), "group": np.asarray(groups)})
    rows.index = X.index if isinstance(X, pd.DataFrame) else rows.index
    _, *inside = walk(model, tried=True)
    for part in filter(_cross_validates, inside):
        if not isinstance(part.cv, _FoldsOfKnownRows) and _takes_folds(part):
            part.cv = _FoldsOfKnownRows(5 if part.cv is None else part.cv, rows, type(part))


class _FoldsOfKnownRows:
    """A splitter that looks up the groups of the rows that it is given, by index or by position."""

    def __init__(self, cv: Any, rows: pd.DataFrame, owner: type) -> None:
        self.cv, self.rows, self.owner = cv, rows, owner

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[NDArray, NDArray]]:
        """Yield grouped folds or, if the rows cannot be recognised, those of ``cv`` itself."""
        rows = self.rows
        if isinstance(X, pd.DataFrame) and rows.index.is_unique and X.index.isin(rows.index).all():
            rows = rows.loc[X.index]
        # The labels show whether these are the rows, although an ensemble may have recoded them.
        if np.array_equal(rows["y"].factorize()[0], pd.factorize(np.ravel(y))[0]):
            return iter(inner_folds(self.cv, X, y, rows["group"].to_numpy()))
        warnings.warn(
            f"the inner folds of {self.owner.__name__} ignore the groups, since it gets a sample "
            "of the rows without their index",
            stacklevel=2,
        )
        return check_cv(self.cv, y, classifier=True).split(X, y)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        if X is None:
            return check_cv(self.cv).get_n_splits()
        return len(list(self.split(X, y)))


def _takes_folds(model: Any) -> bool:
    if isinstance(model, TargetEncoder) and "cv_object" not in model._parameter_constraints["cv"]:
        warnings.warn("TargetEncoder's folds ignore groups before scikit-learn 1.9", stacklevel=2)
        return False
    return True


def _cross_validates(model: Any) -> bool:
    return not isinstance(getattr(model, "cv", "none"), str)  # nor does cv="prefit"


def users_own(classifiers: Any) -> dict[str, Any]:
    """Name the user's classifiers, and refuse anything else."""
    if classifiers is None:
        return {}
    if isinstance(classifiers, Mapping):
        named = {str(name): model for name, model in classifiers.items()}
    else:
        models = classifiers if isinstance(classifiers, list | tuple) else [classifiers]
        named = {type(model).__name__: model for model in models}
        if len(named) < len(models):
            raise ValueError("two classifiers are of one class; name them in a dict")
    for name, model in named.items():
        if isinstance(model, type):
            raise ValueError(f"pass an instance, {model.__name__}(), not the class")
        # A stack shows its predict only once fitted; a pipeline's class always has one.
        last = model[-1] if isinstance(model, Pipeline) else model
        if not all(
            hasattr(type(last), m) or hasattr(last, m) for m in ("fit", "predict", "get_params")
        ):
            raise ValueError(
                f"{name} is no scikit-learn classifier: it needs fit, predict and get_params"
            )
        try:
            clone(model)
        except (AttributeError, RuntimeError, TypeError) as error:
            raise ValueError(
                f"{name} cannot be cloned: its __init__ must store each argument unchanged, under "
                f"the argument's name ({' '.join(str(error).split())})"
            ) from None
        if isinstance(model, BaseEstimator) and is_regressor(model):
            raise ValueError(f"{name} is a regressor, not a classifier")
    return named


def contents(X: pd.DataFrame) -> str:
    """Name the hardest thing in a table: "text", "categories", "missing values" or "numbers"."""
    if text_columns(X):
        return "text"
    if _is_nominal(X).any():
        return "categories"
    return "missing values" if X.isna().any(axis=None) else "numbers"


def needs_numbers(model: Any) -> bool:
    """Tell whether a classifier is to get encoded columns."""
    return not (needs_table(model) or _takes_table(model))


def adapted(model: Any, to: str) -> Any:
    """Put the step before a classifier that it needs for a table with these ``contents``."""
    if to == "numbers":
        return model
    vectorises = any(hasattr(part, "build_analyzer") for part in walk(model, "X"))
    if vectorises and not (needs_table(model) or needs_numbers(model)):
        return Pipeline([("texts", FunctionTransformer(_as_documents)), ("classifier", model)])
    if to == "text":
        return _adapted_to_text(model)
    if not needs_numbers(model):
        if to == "categories" and any(map(_wants_categories, walk(model, "X"))):
            return Pipeline([("types", FunctionTransformer(_as_categories)), ("classifier", model)])
        return model
    pipeline = _TableFirst if _tries_table(model) else Pipeline
    if to == "categories":
        numbers = None if _takes_missing(model) else _medians()
        encode = OneHot(numbers, max_levels=MAX_LEVELS, alphabetical=True)
        return pipeline([("encode", encode), ("classifier", model)])
    if _takes_missing(model):
        return model
    fill = _medians().set_output(transform="pandas")  # the columns keep their names
    return pipeline([("fill", fill), ("classifier", model)])


def _adapted_to_text(model: Any) -> Any:
    """Hand a classifier the words in the richest form that it takes."""
    if isinstance(model, CountingNB):
        return TextNB(model, classes=model.classes)
    if is_ours(model) and hasattr(type(model), "predict_set") and parts(model, "X"):
        return clone(model).set_params(estimator=_adapted_to_text(model.estimator))
    reads_text = any(hasattr(part, "_reads_text") for part in walk(model, "X"))
    if reads_text or (needs_table(model) and not is_ours(model)):
        return model
    takes_sparse = isinstance(model, BaseEstimator) and get_tags(model).input_tags.sparse
    if takes_sparse and needs_numbers(model):
        encode = TextEncoder(OneHot(_medians(), max_levels=MAX_LEVELS, alphabetical=True))
        return Pipeline([("tfidf", encode), ("classifier", model)])
    return Pipeline([("topics", TextEncoder()), ("classifier", adapted(model, "categories"))])


def _medians() -> Any:
    from sklearn.impute import SimpleImputer  # large, and a study of our own rules needs none

    return SimpleImputer(strategy="median", keep_empty_features=True)


def gets_text_as(step: str, model: Any, X: pd.DataFrame) -> bool:
    """Tell whether ``adapted`` turns this table's text into "tfidf", or into "topics"."""
    return contents(X) == "text" and getattr(adapted(model, "text"), "steps", [[""]])[0][0] == step


class _TableFirst(Pipeline):
    """A pipeline that goes without its first step if its classifier can."""

    steps: list[tuple[str, Any]]

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Fit on the table as it is or, if that fails, on its encoded columns."""
        first, (name, model) = self.steps
        try:
            self.steps = [(first[0], "passthrough"), (name, clone(model))]
            super().fit(X, y, **params).predict(X[:5])
        except Exception as error:
            self.steps = [first, (name, model)]
            super().fit(X, y, **params)
            message = f"it got encoded columns, as the table itself gave {type(error).__name__}"
            warnings.warn(f"{message}: {error}", stacklevel=2)
        return self


def _tries_table(model: Any) -> bool:
    """Tell whether a user's class that says nothing of its input makes a classifier of ours."""

    def is_or_offers_ours(item: Any) -> bool:
        if isinstance(item, ModuleType):
            return item.__name__.partition(".")[0] == "nbcore"
        return isinstance(item, type) and hasattr(item, "fit") and _derives_from_ours(item)

    own = [part for part in walk(model, "X") if is_users(type(part))]
    return bool(own) and needs_numbers(model) and any(map(is_or_offers_ours, reached(own)))


def unadapted(model: Any) -> Any:
    """Return the classifier that ``adapted`` was given."""
    names = [name for name, _ in model.steps] if isinstance(model, Pipeline) else []
    firsts = ("types", "fill", "encode", "texts", "tfidf", "topics")
    if names in ([first, "classifier"] for first in firsts):
        return unadapted(model.steps[-1][1])
    return model.estimator if type(model) is TextNB and model.estimator is not None else model


def by_contents(models: dict[str, Any], datasets: list[Any]) -> list[tuple[dict[str, Any], list]]:
    """Pair the data sets of each kind of ``contents`` with the models, adapted to it."""
    kinds = [contents(dataset.X) for dataset in datasets]
    return [
        (
            {name: adapted(model, kind) for name, model in models.items()},
            [dataset for dataset, its in zip(datasets, kinds, strict=True) if its == kind],
        )
        for kind in dict.fromkeys(kinds)
        if models
    ]


def is_encoded(model: Any, X: pd.DataFrame) -> bool:
    """Tell whether ``adapted`` one-hot encodes some column of this table."""
    X = blanked(X, text_columns(X))
    return bool(_is_nominal(X).any()) and needs_numbers(model) and not _tries_table(model)


def fills_missing(model: Any, X: pd.DataFrame) -> bool:
    """Tell whether ``adapted`` fills some missing value of this table."""
    missing = X.loc[:, ~_is_nominal(X)].isna().any(axis=None)
    fills = needs_numbers(model) and not (_takes_missing(model) or _tries_table(model))
    return bool(missing) and fills


def may_be_encoded(model: Any, X: pd.DataFrame) -> bool:
    """Tell whether ``adapted`` encodes this table only if a fit on it fails."""
    return contents(X) != "numbers" and _tries_table(model)


def needs_table(model: Any) -> bool:
    """Tell whether some part expects the columns as they are, with their names and types."""
    if isinstance(model, Pipeline):
        fills_text = ("most_frequent", "constant")
        steps = [s for s in parts(model) if getattr(s, "strategy", None) not in fills_text]
        return any(map(needs_table, steps[:1]))
    if _is_a(model, "ColumnTransformer", "FunctionTransformer"):
        return True
    transforms = isinstance(model, BaseEstimator) and not hasattr(type(model), "predict")
    if transforms and (not _from_sklearn(model) or get_tags(model).input_tags.categorical):
        return True
    names_columns = np.ndim(getattr(model, "categorical_features", "")) > 0
    return names_columns or any(map(needs_table, parts(model, "X")))


def _takes_table(model: Any) -> bool:
    """Tell whether all parts can do with categories and missing values."""
    inner = parts(model, "X")
    only_wraps = inner and hasattr(type(model), "predict_set")
    if (is_ours(model) and not only_wraps) or _wants_categories(model):
        return True
    if inner:
        passes = _is_a(model, *_PASS_TABLES_ON) or _is_search(model) or not _from_sklearn(model)
        return passes and all(map(_takes_table, inner))
    return isinstance(model, BaseEstimator) and get_tags(model).input_tags.string


def _takes_missing(model: Any) -> bool:
    """Tell whether missing values reach an imputer, or the end, through steps that allow them."""
    searches = _is_search(model)
    model = model.estimator if searches else model
    for step in parts(model) if isinstance(model, Pipeline) else [model]:
        if hasattr(step, "add_indicator") or _is_a(step, "MissingIndicator"):  # an imputer
            return True
        if not (isinstance(step, BaseEstimator) and get_tags(step).input_tags.allow_nan):
            return False
    return not searches  # a search may put other classifiers in this one's place


def _wants_categories(model: Any) -> bool:
    return getattr(model, "categorical_features", None) is not None and not is_ours(model)


def _from_sklearn(model: Any) -> bool:
    """Tell whether we can trust its tags: other authors seldom set them."""
    return type(model).__module__.startswith("sklearn.")


def _is_a(model: Any, *names: str) -> bool:
    """Do ``isinstance`` on classes of scikit-learn without importing them, which takes 12 MiB."""
    return any(
        base.__name__ in names and base.__module__.startswith("sklearn.")
        for base in type(model).__mro__
    )


def _is_nominal(X: pd.DataFrame) -> NDArray:
    return np.array([dtype.kind not in "iuf" for dtype in X.dtypes])


def _as_documents(X: pd.DataFrame) -> pd.Series:
    """Join each row's texts, since a vectorizer takes one document a row."""
    return X.loc[:, _is_nominal(X)].astype(object).fillna("").map(str).agg(" ".join, axis=1)


def _as_categories(X: pd.DataFrame) -> pd.DataFrame:
    text = X.columns[_is_nominal(X)]
    return X.astype(dict.fromkeys(text, object)).astype(dict.fromkeys(text, "category"))
