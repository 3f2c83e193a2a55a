from numlib.verdicts.pezzelle import judge


def test_no_verdict_has_changed():
    assert {verdict.name: verdict.outcome for verdict in judge()} == {
        "ordered-scales": "holds",
        "swapped-scales": "holds",
        "cosine-for-quantifiers": "holds",
        "dot-for-cardinals": "holds",
        "same-on-test": "holds",
        "same-when-concatenated": "holds",
        "radial-kernel": "holds",
        "nn-cos-for-quantifiers": "holds",
        "nn-dot-for-cardinals": "holds",
        "quantifier-by-quantifier": "partly",
        "cardinal-by-cardinal": "holds",
        "errors-on-neighbours": "holds",
        "opposite-end": "holds",
        "named-confusions": "partly",
    }
