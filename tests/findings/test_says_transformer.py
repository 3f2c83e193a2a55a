def test_the_equations_by_hand_are_the_librarys(found):
    assert abs(found["equations", "hand less library", "loss"]) < 1e-5


def test_middle_layers_look_near_and_the_last_looks_back_at_ink(found):
    near, ink = (found["attention"][:, f"share {place}"] for place in ("near the cross", "on ink"))
    assert all(near[f"layer {i}"] > 0.75 for i in range(2, 6))
    assert near["layer 7"] < 0.3
    assert ink.idxmax() == "layer 7" and ink["layer 7"] > 1.5 * ink["alike"]
