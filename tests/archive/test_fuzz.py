from tests.fuzz import one_case


def test_mutated_inputs_give_data_or_a_clear_error(tmp_path):
    accepted = [one_case(seed, tmp_path / str(seed)) for seed in range(400)]
    assert 80 < sum(accepted) < 320
