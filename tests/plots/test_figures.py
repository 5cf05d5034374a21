import pytest

import nesy
from nesy import plots


def test_every_frame_shows_the_recorded_probabilities():
    run = nesy.recorded(task="xor", model="joint", loss="uniform-kl", seed=0)[0]
    figure = plots.concept_probabilities(run)
    assert len(figure.layout.images) == 4
    for frame, snapshot in zip(figure.frames, run.trajectory.snapshots, strict=True):
        true_world, same_label, others = frame.data[3:6]
        assert (true_world.x, same_label.x) == (("(0,1)",), ("(1,0)",))
        assert (others.y[0], *true_world.y, *same_label.y, others.y[1]) == snapshot.worlds[1]


def test_every_seed_is_a_dot():
    runs = nesy.recorded()
    traces = [trace for trace in plots.seed_dots(runs).data if trace.name != "paper's mean"]
    dots = sorted(x for trace in traces for x in trace.x)
    assert dots == sorted(run.metrics.concept_accuracy for run in runs)


@pytest.mark.parametrize("concepts", ["a", "a,b,c", "a:3,b:7"])
@pytest.mark.slow
def test_other_programs_are_drawn_and_their_labels_stay_text(concepts):
    program = nesy.Program(lambda a, *_: "<a href='x'>" if a else "no", concepts=concepts)
    run = nesy.train(program, epochs=1, batch_size=512, progress=False)
    for figure in (
        plots.concept_probabilities(run),
        plots.prediction(run),
        plots.examples(program),
    ):
        assert figure.layout.meta["alt"]
        figure.layout.meta = None
        assert "<a href" not in repr(figure.to_dict())


def test_each_outcome_of_the_census_has_its_own_colour():
    figure = plots.census_shares(nesy.experiments.recorded_census())
    colours = {trace.name: trace.marker.color for trace in figure.data}
    assert len(set(colours.values())) == len(colours) >= 4


def test_only_unfit_runs_get_a_hint():
    fit = nesy.recorded(task="xor", model="joint", loss="uniform-kl")[0]
    unfit = nesy.recorded(task="xor", model="independent", loss="uniform-kl")[0]
    assert plots.fit_note(fit) == ""
    assert plots.fit_note([fit, unfit]).startswith("1 of these 2 runs did not fit")
