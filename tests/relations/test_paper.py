"""The paper's equations, on a graph small enough to work out by hand.

hat and person:    50 images, the hat always on the head.     Λ(hat) = 100, Λ(person) = 200
cup and table:     60 images, the cup above in 42 (70%), and narrower in 41.     Λ(cup) = 60, Λ(table) = 150
person and table:  90 images.
cat and table:     49 images, one short of the floor.
"""

from dataclasses import replace
from itertools import compress, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relations.building import Inputs, build
from relations.graph import Graph
from relations.paper import BITS, BeamSearch, Edges, PaperScorer, ProductScorer, ProductSearch, related_categories
from relations.scene_arrays import SceneArrays, softmax
from relations.spatial import ATTRIBUTES, attributes
from tests.relations.photos import box, coco, visual_genome

CATEGORIES = ("cat", "cup", "hat", "person", "table")
CAT, CUP, HAT, PERSON, TABLE = range(5)
BODY, ON_HEAD, UNDERFOOT = (0, 0, 40, 100), (10, -5, 30, 10), (10, 95, 30, 110)
ETA_HAT = (50 / 100 + 50 / 200) / 2


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    man, table = box("man", 0, 0, 40, 100), box("table", 0, 0, 100, 50)
    cups = [box("cup", 0, -30 if n < 42 else 60, 20 if n < 41 else 120, 20) for n in range(60)]
    images = [[(box("hat", 10, -5, 20, 15), man)] for _ in range(50)] + [[box("hat"), man] for _ in range(50)]
    images += [[(cup, table)] + [(table, box("cat"))] * (n < 49) for n, cup in enumerate(cups)]
    images += [[(man, table), (table, man)] for _ in range(90)] + [[man] for _ in range(10)]
    folder = visual_genome(tmp_path_factory.mktemp("genome"), images)
    return build(Inputs(visual_genome=[folder]), CATEGORIES, "by hand", Graph.load())


def arrays(*objects):
    """Each object is a box with either a label or the network's probabilities."""
    labels = [known if isinstance(known, str) else None for _, known in objects]
    logits = np.log([[0.2] * 5 if isinstance(known, str) else known for _, known in objects])
    return SceneArrays.of(np.array([box for box, _ in objects], float), labels, logits, np.arange(5))


def test_eq_1_counts_images_with_an_annotated_relation_from_fifty_up(graph):
    eta = Edges(graph, CATEGORIES).eta
    assert eta[HAT, PERSON] == eta[PERSON, HAT] == pytest.approx(0.375)
    assert eta[CUP, TABLE] == pytest.approx((60 / 60 + 60 / 150) / 2)
    assert eta[PERSON, TABLE] == pytest.approx((90 / 200 + 90 / 150) / 2)
    assert eta[CAT, TABLE] == 0
    assert related_categories(graph, CATEGORIES) == ["cup", "hat", "person", "table"]


def test_attributes_are_kept_from_seventy_percent(graph):
    def kept(u, v):
        return set(compress(ATTRIBUTES, Edges(graph, CATEGORIES).usual[u, v] & BITS))

    assert kept(CUP, TABLE) == {"above", "near", "shorter", "no overlap"}
    assert kept(TABLE, CUP) == {"below", "near", "taller", "no overlap"}
    assert kept(HAT, PERSON) == {"partial overlap", "above", "narrower", "shorter", "near"}


@pytest.mark.parametrize(
    ("box", "spatial", "rho"), [(ON_HEAD, True, 1.5**5), (UNDERFOOT, True, 1.5**4 * 0.5), (UNDERFOOT, False, 1)]
)
def test_eq_4_with_one_neighbour_ranks_every_category(graph, box, spatial, rho):
    scene = arrays((BODY, "person"), (box, [0.5, 0.3, 0.1, 0.06, 0.04]))
    [chi] = np.exp(PaperScorer(graph, CATEGORIES, spatial=spatial).scores(scene))
    assert chi[:4] == pytest.approx([0.5 * 0.001, 0.3 * 0.001, 0.1 * ETA_HAT * rho, 0.06 * 0.001])


def test_eq_4_multiplies_by_the_number_of_related_neighbours(graph):
    scene = arrays((BODY, "hat"), (BODY, "table"), (BODY, "cat"), (BODY, "unheard of"), (BODY, [0.2] * 5))
    [chi] = np.exp(PaperScorer(graph, CATEGORIES, spatial=False).scores(scene))
    assert chi[PERSON] == pytest.approx(0.2 * 2 * (0.375 + 0.525))


def test_the_first_object_is_left_to_the_network(graph):
    network = [0.5, 0.3, 0.1, 0.06, 0.04]
    assert softmax(PaperScorer(graph, CATEGORIES).scores(arrays((BODY, network))))[0] == pytest.approx(network)


def test_eq_5_prefers_a_related_pair_to_the_networks_favourites(graph):
    body, head = [0.6, 0.05, 0.05, 0.25, 0.05], [0.05, 0.6, 0.25, 0.05, 0.05]
    scene = arrays((BODY, body), (ON_HEAD, head))
    search = assignments(Edges(graph, CATEGORIES), scene.boxes, np.tile(np.arange(5), (2, 1)), np.array([body, head]))
    deltas = search.delta(np.array([[PERSON, 5 + HAT], [CAT, 5 + CUP]]))
    assert deltas == pytest.approx([(0.25 + 0.25) * ETA_HAT * 1.5**5, (0.6 + 0.6) * 0.001])
    assert PaperScorer(graph, CATEGORIES, spatial=True).scores(scene).argmax(1).tolist() == [PERSON, HAT]


def test_the_sum_relabels_a_sure_object_for_its_neighbour_and_the_product_does_not(graph):
    scene = arrays((BODY, [1e-9, 1e-9, 1e-9, 1, 1e-9]), (ON_HEAD, [1, 1e-9, 1e-8, 1e-9, 1e-9]))
    assert PaperScorer(graph, CATEGORIES).scores(scene).argmax(1).tolist() == [PERSON, HAT]
    assert ProductScorer(replace(graph, weights={"temperature": 1}), CATEGORIES).scores(scene).argmax(1).tolist() == [
        PERSON,
        CAT,
    ]


@pytest.mark.parametrize(("temperature", "label"), [(1, HAT), (0.2, CAT)])
def test_a_lower_temperature_trusts_the_network_more(graph, temperature, label):
    scorer = ProductScorer(replace(graph, weights={"temperature": temperature}), CATEGORIES)
    assert scorer.scores(arrays((BODY, "person"), (ON_HEAD, [0.9, 0.01, 0.07, 0.01, 0.01]))).argmax() == label


def test_labelled_objects_are_context_for_co_classification(graph):
    unsure = [0.6, 0.09, 0.3, 0.001, 0.009]
    scene = arrays((BODY, "person"), (ON_HEAD, unsure), ((11, -6, 31, 9), unsure))
    assert PaperScorer(graph, CATEGORIES).scores(scene._replace(columns=np.arange(3))).argmax(1).tolist() == [HAT, HAT]


def test_a_graph_without_relationships_offers_pairs_that_share_a_picture(tmp_path):
    file = coco(tmp_path / "instances.json", [[box("cat"), box("cup")]] * 50)
    graph = build(Inputs(coco=[file]), CATEGORIES, "coco", Graph.load())
    assert Edges(graph, CATEGORIES).eta[CAT, CUP] == 1


def assignments(edges, boxes, candidates, probabilities, search=BeamSearch):
    return search(edges, boxes, candidates, probabilities, np.zeros((*candidates.shape, 0)))


def random_problem(graph, seed, n, k, search=BeamSearch):
    random = np.random.default_rng(seed)
    corners = random.uniform(0, 100, (n, 2))
    boxes = np.hstack([corners, corners + random.uniform(5, 100, (n, 2))])
    candidates = np.array([random.permutation(5)[:k] for _ in range(n)])
    edges, probabilities = Edges(graph, CATEGORIES), random.dirichlet(np.ones(k), n)

    def delta(picks):
        """Eq. 2, 3 and 5, a term at a time."""
        terms = []
        for i, pick in enumerate(picks):
            psi = []
            for s in set(range(n)) - {i}:
                u, v = candidates[i, pick], candidates[s, picks[s]]
                met = attributes(boxes[i], boxes[s])[edges.usual[u, v] & BITS > 0]
                psi += [edges.eta[u, v] * 1.5 ** sum(met) * 0.5 ** sum(~met)] if edges.eta[u, v] else []
            terms.append(probabilities[i, pick] * max(len(psi) * sum(psi), 0.001))
        return sum(terms) if search is BeamSearch else np.log(np.prod(terms))

    return assignments(edges, boxes, candidates, probabilities, search), delta


@given(
    seed=st.integers(0, 1000),
    n=st.integers(1, 4),
    k=st.integers(1, 2),
    kind=st.sampled_from([BeamSearch, ProductSearch]),
)
def test_a_beam_that_keeps_every_set_equals_brute_force(graph, seed, n, k, kind):
    search, delta = random_problem(graph, seed, n, k, kind)
    assert delta(search.best(beam=40)) == pytest.approx(max(map(delta, product(range(k), repeat=n))))


def test_the_default_beam_nearly_always_equals_brute_force_on_six_objects(graph):
    everything = np.array(list(product(range(4), repeat=6))) + np.arange(6) * 4
    shares = []
    for seed in range(40):
        search, delta = random_problem(graph, seed, 6, 4)
        shares.append(delta(search.best()) / search.delta(everything).max())
    assert max(shares) == pytest.approx(1)
    assert np.mean(np.isclose(shares, 1)) >= 0.85


def test_growing_by_two_objects_finds_a_second_pair_that_neither_object_would_start(graph):
    edges = Edges(graph, CATEGORIES, spatial=False)
    edges.eta[PERSON, TABLE] = edges.eta[TABLE, PERSON] = 0
    candidates = np.array([[CAT, HAT], [CAT, PERSON], [CAT, CUP], [CAT, TABLE]])
    probabilities = np.array([[0.1, 0.9], [0.1, 0.9], [0.9, 0.1], [0.9, 0.1]])
    assert assignments(edges, np.tile(BODY, (4, 1)), candidates, probabilities).best(beam=4).tolist() == [1] * 4
