"""The relations page: one category of the default graph, and its neighbours."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from frontend.relations.picture import lay_out, rows_for
from ink import limits
from ink.names import meant_by, nearest, normalise
from scenes import assets
from scenes.models import Asset

PICTURED = 14
FIRST_CATEGORY = "keyboard"


@login_required
@require_safe
def relations(request: HttpRequest) -> HttpResponse:
    graph = assets.load_graph(assets.default(Asset.Kind.GRAPH).digest)
    seen = sorted(name for name in graph.categories if any(graph.seen_in(name).values()))
    first = FIRST_CATEGORY if FIRST_CATEGORY in seen or not seen else seen[0]
    category = normalise(request.GET.get("category", "")[: limits.LABEL_LENGTH]) or first
    context = {"graph": graph, "categories": seen, "category": category}
    if category not in graph.index:
        if len(meant := meant_by(category, graph.categories)) == 1:
            return redirect(reverse("relations", query={"category": meant[0]}))
        return render(request, "relations/page.html", context | {"nearest": nearest(category, seen)}, status=404)
    rows = rows_for(graph.neighbours(category))
    context |= {
        "seen_in": graph.seen_in(category),
        "rows": rows[:PICTURED],
        "more": rows[PICTURED:],
        "picture": lay_out(category, rows[:PICTURED]),
    }
    return render(request, "relations/page.html", context)
