import numpy as np
import pytest
from scipy import stats

pytest.importorskip("sklearn")

from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import npqmle
from npqmle.sklearn import NPQMLEDensity

X = np.random.default_rng(0).lognormal([0, 2], [1, 0.5], size=(300, 2))


@parametrize_with_checks([NPQMLEDensity()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_columns_are_independent_and_gaps_are_left_out():
    model = NPQMLEDensity("normal", method="qmle").fit(X)
    each = stats.norm.logpdf(X, X.mean(axis=0), X.std(axis=0))
    np.testing.assert_allclose(model.score_samples(X), each.sum(axis=1))
    assert model.score(X) == pytest.approx(each.sum())
    assert model.score([[np.nan, X[0, 1]]]) == pytest.approx(each[0, 1])


def test_an_atom_scores_its_probability():
    model = NPQMLEDensity("gamma").fit(np.r_[np.zeros(100), X[:, 0]][:, None])
    assert model.score([[0.0]]) == pytest.approx(np.log(0.25))


def test_draws_follow_the_fit_and_the_seed():
    model = NPQMLEDensity("lognormal").fit(X)
    draws = model.sample(2000, random_state=1)
    for column, result in zip(draws.T, model.results_, strict=True):
        assert stats.kstest(column, result.combined.cdf).pvalue > 0.001
    assert abs(stats.spearmanr(draws).statistic) < 0.08
    np.testing.assert_array_equal(draws, model.sample(2000, np.random.RandomState(1)))
    assert model.sample(random_state=np.random.default_rng(0)).shape == (1, 2)


def test_grid_search_finds_the_true_family():
    grid = {"candidates": ["normal", ["lognormal"], npqmle.family("student_t", df=4)]}
    assert GridSearchCV(NPQMLEDensity(), grid).fit(X).best_params_ == {"candidates": ["lognormal"]}


def test_a_pipeline_scores_the_transformed_data():
    normal = NPQMLEDensity("normal")
    piped = cross_val_score(make_pipeline(FunctionTransformer(np.log), clone(normal)), X)
    np.testing.assert_allclose(piped, cross_val_score(normal, np.log(X)))


def test_a_column_that_cannot_be_fitted_is_named():
    frame = pytest.importorskip("pandas").DataFrame({"flow": X[:, 0], "flat": 1.0})
    with pytest.raises(ValueError, match="column 'flat': data has no spread"):
        NPQMLEDensity().fit(frame)
