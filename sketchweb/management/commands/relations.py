from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management import CommandError

from ink.errors import InputError
from sketchweb.management import base, options

if TYPE_CHECKING:
    from relations.building import Inputs
    from relations.graph import Graph
    from scenes.models import Asset

Given = dict[str, Any]


class Command(base.Command):
    help = "Build relation graphs, and manage the server's. Only the actions that use its database need it running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

        def action(name: str, text: str) -> ArgumentParser:
            return actions.add_parser(name, help=text, description=text)

        build = action("build", "count photos and scenes into a graph")
        _add_inputs(build)
        build.add_argument("--places", **_paths("tables that extend relations/places.csv"))
        build.add_argument("--vocabulary", metavar="paper|FILE", help="the categories to count (default: the model's)")
        options.add_model(build)
        _add_destination(build)

        fit = action("fit", "fit the weights and the temperature to a model or to scores, on labelled scenes")
        fit.add_argument("file", type=Path, metavar="FILE", help="scenes that the model and graph did not learn from")
        fitted_to = fit.add_mutually_exclusive_group()
        options.add_model(fitted_to)
        options.add_scores(fitted_to)
        options.add_graph(fit)
        _add_destination(fit)

        propose = action("vocabulary", "propose categories as the papers did, one a line")
        rule = propose.add_mutually_exclusive_group()
        rule.add_argument("--commonest", type=options.positive, metavar="N", help="the files' N commonest names")
        rule.add_argument(
            "--related",
            action="store_true",
            help="the model's categories that have a co-occurrence by Eq. 1, in the files or the graph (default)",
        )
        _add_inputs(propose)
        options.add_model(propose)
        options.add_graph(propose)

        action("list", "list the server's graphs")
        load = action("load", "store a graph file in the server, and activate it")
        load.add_argument("file", type=Path, metavar="FILE")
        _add_no_activate(load)
        save = action("save", "write one of the server's graphs to a file")
        save.add_argument("file", type=Path, metavar="FILE")
        save.add_argument("--graph", metavar="NAME|DIGEST", help="which one (default: the active one)")
        activate = action("activate", "make a stored graph the server's default; workers follow without a restart")
        activate.add_argument("graph", metavar="NAME|DIGEST")

    def execute(self, *args: Any, **given: Any) -> str | None:
        if given.get("scores") and not given.get("output"):
            raise CommandError("--scores needs --output FILE, since its weights would not suit the server's model")
        self.needs_services = given["action"] != "vocabulary" and not given.get("output")
        return super().execute(*args, **given)

    def handle(self, *args: Any, **given: Any) -> None:
        getattr(self, f"_{given['action']}")(given)

    def _build(self, given: Given) -> None:
        from ink.vocabulary import resolve_vocabulary
        from relations.building import build
        from relations.graph import Graph

        listed = resolve_vocabulary(given["vocabulary"] or "all", known=None, allow_files=True)
        categories = listed or options.model(given).categories
        self._keep(build(_inputs(given), categories, _name(given), Graph.load()), given)

    def _fit(self, given: Given) -> None:
        from ink.reading import read_scenes
        from recognition.evaluation.run import unseen
        from recognition.fitting import fit_graph
        from recognition.scores import scores_to_evaluate

        graph, scenes = options.graph(given), list(read_scenes(given["file"]))
        model = scores_to_evaluate(given["scores"], scenes, graph) if given["scores"] else options.model(given)
        scenes, learned = unseen(scenes, model, graph)
        fitted = fit_graph(scenes, model, graph, given["name"] or graph.name)
        self.stdout.write(f"Fitted on {len(scenes):,} scenes; {learned:,} already learned from were left out.")
        for term, weight in fitted.weights.items():
            self.stdout.write(f"  {term:<14}{weight:6.2f}")
        self._keep(fitted, given)

    def _vocabulary(self, given: Given) -> None:
        from relations.building import build, commonest_names
        from relations.paper import related_categories

        if given["commonest"]:
            names = [name for name, _ in commonest_names(_inputs(given)).most_common(given["commonest"])]
        else:
            categories, graph = options.model(given).categories, options.graph(given)
            if given["visual_genome"] or given["coco"] or given["scenes"]:
                graph = build(_inputs(given), categories, "", graph)
            names = related_categories(graph, categories)
        if not names:
            raise InputError("No category qualifies. The files are too small, or hold no labelled objects.")
        self.stdout.write("\n".join(names))

    def _list(self, given: Given) -> None:
        from scenes import assets
        from scenes.models import Asset

        active = assets.default(Asset.Kind.GRAPH)
        for asset in Asset.objects.filter(kind=Asset.Kind.GRAPH).order_by("created_at"):
            mark = "active" if asset == active else ""
            counted = assets.load_graph(asset.digest).summary()
            self.stdout.write(
                f"{asset.digest[:8]}  {asset.created_at:%Y-%m-%d %H:%M}  {mark:6}  {asset.name}: {counted}"
            )

    def _load(self, given: Given) -> None:
        from relations.graph import Graph

        self._keep(Graph.load(given["file"]), given)

    def _save(self, given: Given) -> None:
        from scenes import assets

        self._keep(assets.load_graph(_stored(given["graph"]).digest), {"output": given["file"]})

    def _activate(self, given: Given) -> None:
        from scenes import assets

        self._keep(assets.load_graph(_stored(given["graph"]).digest), {})

    def _keep(self, graph: "Graph", given: Given) -> None:
        from recognition.output import write_on_success

        if given.get("output"):
            with write_on_success(given["output"]) as file:
                file.write(graph.to_bytes())
            where = f"Wrote {given['output']}"
        else:
            from scenes import assets

            assets.store("graph", graph.to_bytes(), activate=not given.get("no_activate"))
            where = "Stored" if given.get("no_activate") else "Active"
        size = f"{len(graph.categories):,} categories"
        self.stdout.write(f"{where}: {graph.name} ({graph.digest[:8]}), {size}, from {graph.summary()}.")


def _paths(text: str) -> Given:
    return {"type": Path, "nargs": "+", "action": "extend", "default": [], "metavar": "PATH", "help": text}


def _add_inputs(parser: ArgumentParser) -> None:
    parser.add_argument("--visual-genome", **_paths("objects.json and relationships.json, or their folder"))
    parser.add_argument("--coco", **_paths("COCO instances files"))
    parser.add_argument("--scenes", **_paths("labelled scenes, in any format that classify reads"))
    parser.add_argument("--names", **_paths("tables that extend relations/names.csv"))


def _add_destination(parser: ArgumentParser) -> None:
    parser.add_argument("--name", help="what reports and lists call the graph")
    parser.add_argument("--output", type=Path, metavar="FILE", help="write a file, instead of storing it in the server")
    _add_no_activate(parser)


def _add_no_activate(parser: ArgumentParser) -> None:
    parser.add_argument("--no-activate", action="store_true", help="store it, but leave the active graph as it is")


def _inputs(given: Given) -> "Inputs":
    from relations.building import Inputs

    return Inputs(given["visual_genome"], given["coco"], given["scenes"], given["names"], given.get("places", ()))


def _name(given: Given) -> str:
    return given["name"] or (given["output"].stem if given["output"] else "custom")


def _stored(wanted: str | None) -> "Asset":
    """The graph with this name, or whose digest starts so; by default the active one."""
    from scenes import assets
    from scenes.models import Asset

    if not wanted:
        return assets.default(Asset.Kind.GRAPH)
    graphs = Asset.objects.filter(kind=Asset.Kind.GRAPH)
    found = list(graphs.filter(name=wanted) or graphs.filter(digest__startswith=wanted))
    if len(found) != 1:
        problem = f'{len(found)} graphs match "{wanted}": give a digest' if found else f'No graph matches "{wanted}"'
        raise InputError(f"{problem}. `sketchweb relations list` shows them.")
    return found[0]
