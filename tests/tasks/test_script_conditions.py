from tests.tasks.packs import problems, write_pack


def test_a_fact_in_a_scripts_when_is_refused_with_where_to_move_it(tmp_path):
    write_pack(tmp_path, "mistakes:\n", "mistakes:\n  rarely: {like: increase, when: extra > 1}\n")
    path = tmp_path / "metrics" / "request-count.yaml"
    path.write_text(path.read_text().replace("facts:\n", "facts:\n  extra: '{{ 2 }}'\n"))
    said = problems(tmp_path)
    assert (
        "mistakes.rarely.when" in said and "under `facts` if only `facts`, `fit` and `checks` use it" in said
    )
