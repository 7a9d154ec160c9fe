from hypothesis import given, seed, settings
from hypothesis import strategies as st

from memconform_suite.generators.choosing import choose


def test_choose_draws_what_sampled_from_draws():
    def drawn_by(pick):
        @st.composite
        def picks(draw):
            return [pick(draw, [[n] for n in range(count)]) for count in (1, 2, 7, 7, 300)]

        drawn = []
        seed(1)(settings(max_examples=40)(given(picks())(lambda case: drawn.append(case))))()
        return drawn

    assert drawn_by(choose) == drawn_by(lambda draw, options: draw(st.sampled_from(options)))
