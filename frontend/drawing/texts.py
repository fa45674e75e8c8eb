"""All that the editor's JavaScript says. The page carries it, in the language that was active when it was rendered."""

from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from scenes.editing import reasons
from scenes.editing.reasons import Sentence

COUNTS = (0, 1, 2, 3, 5, 11, 21, 100)
"""Between them they take every plural form. For another count the page uses that of one of its kind."""

SENTENCES: dict[str, Sentence] = {
    # The next step
    "draw_prompt": _("Draw only “%(label)s”, with nothing around it."),
    "draw_next": _("Draw the next object."),
    "draw_one": _("Draw one object, then label it or press Next object."),
    "grouped": _("Strokes are grouped into objects as you go."),
    "adding": _("New strokes join “%(label)s” until you press Next object."),
    "labelled": _("Labelled “%(label)s”."),
    "labelled_draw_next": _("Labelled “%(label)s”. Draw the next object."),
    "label_or_next": _("Label it or press Next object to start another."),
    "looking": _("Looking…"),
    "choose": _("Choose its label."),
    "choose_if_you_like": _("You may give it a label, or keep drawing."),
    "pick": _("What is it? Pick a label."),
    "pick_or_draw": _("What is it? Pick a label, or keep drawing."),
    "unsure_search": _("Not sure what this is. Pick a label only if it fits, or search for another."),
    "unsure_type": _("Not sure what this is. Pick a label only if it fits, or type your own."),
    "use_select": _("Tap an object to select it."),
    "use_move": _("Tap an object to select it, or drag it to move it."),
    "use_eraser": _("Rub over a stroke to erase it."),
    "use_lasso": _("Draw a loop. The strokes inside it become one object."),
    "empty_loop": _("Draw a loop around the strokes that make one object."),
    "joined": _("Joined as “%(label)s”, which drops %(dropped)s."),
    "joined_undo": _("Joined as “%(label)s”, which drops %(dropped)s. Undo separates them again."),
    "quoted": _("“%(label)s”"),
    "most_objects": lambda n: ngettext(
        "This scene takes at most %(count)s object. Select it to add strokes to it.",
        "This scene takes at most %(count)s objects. Select one to add strokes to it.",
        n,
    ),
    # Labels
    "no_label": _("No label"),
    "not_sure": _("not sure"),
    "looks_like": _("Looks like"),
    "perhaps": _("Not sure. Perhaps"),
    "by_shape": _("By its shape alone: %(label)s"),
    "own_word": _("Use my own word: “%(label)s”"),
    "found_as": _("for “%(word)s”"),
    "no_match": _("No label has that name. Try a shorter or simpler word."),
    "use_suggest": _("Tap an empty place, or drag a box over one."),
    "suggested": _("These would fit the place you marked."),
    "suggestion": _("%(label)s?"),
    "suggestions_paused": _("Suggestions return when labels do."),
    "asking": _("Asking…"),
    # Reasons
    "why": _("Why “%(label)s”?"),
    "reasons_paused": _("Reasons return when labels do."),
    "no_answer": _("No answer came. The next change asks again."),
    "no_reasons": _("Nothing around it moved “%(label)s”: its shape decides."),
    "shape_for": _("Its shape speaks for “%(label)s”."),
    "shape_against": _("Its shape speaks against “%(label)s”."),
    "neighbour_for": _("With “%(other)s” there, “%(label)s” is more likely."),
    "neighbour_against": _("With “%(other)s” there, “%(label)s” is less likely."),
    "scene_for": _("In a picture like this, “%(label)s” is more likely."),
    "scene_against": _("In a picture like this, “%(label)s” is less likely."),
    # Finishing
    "submit": _("Submit"),
    "submitting": _("Submitting…"),
    "continue": _("Continue"),
    "finished": _("Finished. It can no longer be changed."),
    "draw_it": _("Draw it first."),
    "to_label": lambda n: ngettext("To finish, label %(count)s object.", "To finish, label %(count)s objects.", n),
    "to_draw": lambda n: ngettext("To finish, draw %(count)s object.", "To finish, draw %(count)s objects.", n),
    "to_draw_more": lambda n: ngettext(
        "To finish, draw %(count)s more object.", "To finish, draw %(count)s more objects.", n
    ),
    "to_remove": lambda n: ngettext("Remove %(count)s object.", "Remove %(count)s objects.", n),
    "get_ready": _("Get ready…"),
    "no_underlay": _("The picture could not be loaded. Please reload the page."),
    # Saving
    "loading": _("Loading…"),
    "saving": _("Saving…"),
    "saved": _("Saved"),
    "saved_offline": _("Saved, but offline"),
    "saved_submitted": _("Submitted"),
    "unsaved": lambda n: ngettext("%(count)s change unsaved", "%(count)s changes unsaved", n),
    "unsaved_offline": lambda n: ngettext("Offline: %(count)s change unsaved", "Offline: %(count)s changes unsaved", n),
    "unsaved_signed_out": lambda n: ngettext(
        "%(count)s change unsaved: you were signed out", "%(count)s changes unsaved: you were signed out", n
    ),
    # Translators: This only joins two whole messages, such as "3 changes unsaved" and "Keep this page open".
    "and": _("%(first)s. %(second)s"),
    "keep_open": _("Keep this page open"),
    "signed_out": _("Closed: you were signed out"),
    "gone": _("Closed: the scene is gone"),
    "not_saved_yet": _("Your drawing is not saved yet."),
    "not_saved": _("That was not saved."),
    "not_saved_because": _("That was not saved. %(reason)s"),
    "too_large": _("That change is too large to save."),
    "waiting": _("Waiting until the drawing is saved…"),
    "offline": _("You are offline. Try again later."),
    "large_file": _("%(file)s is too large: the limit is %(size)s MB."),
}


def texts() -> dict[str, str | dict[int, str]]:
    return {
        key: {count: sentence(count) for count in COUNTS} if callable(sentence) else str(sentence)
        for key, sentence in (reasons.SENTENCES | SENTENCES).items()
    }
