import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
from scipy import stats

import npqmle

MARKUP = "<script>a & b</script>"
X = np.random.default_rng(0).gamma(3, size=(4, 60))


def rows_of(html):
    return [[cell.text or "" for cell in row] for row in ElementTree.fromstring(html).iter("tr")]


def test_html_of_one_has_the_weights_and_the_notes():
    result = npqmle.fit(np.r_[X[0], np.nan], ["gamma", "normal"])
    html = result._repr_html_()
    shown = {row[0]: row[1] for row in rows_of(html)}
    assert all(shown[name] == f"{weight:.3f}" for name, weight in result.weights.items())
    assert "<li>1 missing value was left out.</li>" in html


def test_names_and_labels_stay_text():
    own = npqmle.custom_family(MARKUP, lambda x, loc: stats.norm.logpdf(x, loc, 2), {"loc": 1})
    one, many = npqmle.fit(X[0], own), npqmle.fit_many({MARKUP: X[0], "b": [MARKUP]}, own)
    for html in one._repr_html_(), many._repr_html_():
        assert "<script" not in html
        assert rows_of(html)[1][0] == MARKUP


def test_control_characters_and_long_labels_do_not_break_lines():
    text = repr(npqmle.fit_many({"a\nb\x1b[2J": X[0], "c" * 10_000: X[1]}, "gamma"))
    assert "a b [2J" in text
    assert max(map(len, text.splitlines())) < 100


def test_a_failed_sample_shows_its_reason():
    results = npqmle.fit_many({"good": X[0], "flat": np.ones(9)}, "normal")
    assert "Sample flat has no fit: data has no spread" in repr(results)
    good, flat = rows_of(results._repr_html_())[1:]
    assert good[:4] == ["good", "60", "normal", "1.000"]
    assert flat[-1] == results.failed["flat"]


def test_a_batch_without_any_fit_can_be_shown():
    assert "In all, 5 samples have no fit" in repr(npqmle.fit_many(np.ones((5, 4))))


def test_a_large_batch_stays_short():
    data = np.random.default_rng(1).normal(size=(1000, 100, 4))
    data[::2] = 0
    results = npqmle.fit_many(data, "normal", method="qmle")
    lines = repr(results).splitlines()
    assert lines[0] == "Maximum-likelihood fits to 1,000 × 100 samples"
    assert len(lines) < 25
    assert "- Best fits: normal (50,000)." in lines
    last = rows_of(results._repr_html_())[-1]
    assert last[0] == "999, 99"
    assert last[-1] == f"mu={data[-1, -1].mean():.4g}, sigma={data[-1, -1].std():.4g}"


def test_only_frames_need_pandas():
    code = """
import sys
sys.modules["pandas"] = None
import npqmle
results = npqmle.fit_many([[1, 2, 4.5], [2, 3, 7.1]], "normal")
repr(results), results._repr_html_(), results[0]._repr_html_()
results.to_frame()
"""
    run = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    assert "this table needs pandas" in run.stderr.splitlines()[-1]
