"""The only way that text from a document, a file name or a server reaches a page.

Streamlit renders Markdown, remote images included, in st.markdown, alerts, captions and widget labels. So those get
our own words only, and everything else goes through the escaping templates, or into a select box's options.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal

import streamlit as st

from trustworthy_rag.errors import TrustworthyRagError
from trustworthy_rag.reports import markup
from trustworthy_rag.reports.visible import one_line

Tone = Literal["good", "bad", "warn", "plain"]

_LAYOUT = """
/* So that a laptop's screen holds the pages' names and the main sliders. */
[data-testid="stSidebarHeader"] { margin-bottom: 0; }
[data-testid="stSidebarNavLink"] { line-height: 1.75; margin-block: 0; }
[data-testid="stSidebarNavSeparator"] { padding-top: .5rem; }
[data-testid="stSidebarUserContent"] { padding-top: .5rem; }
[data-testid="stSidebar"] [data-testid="stSlider"] { margin-bottom: -.8rem; }
[data-testid="stMainBlockContainer"] { padding: 3.4rem 2.5rem 4rem; max-width: 90rem; }
.chart :not(.hovertext) > text { fill: currentColor !important; }  /* so that it follows the theme */
[data-testid="stHeading"] h1 { font-size: 1.9rem; padding: .5rem 0; }
[data-testid="stHeading"] h2 { font-size: 1.4rem; }
[data-testid="stHeading"] h3 { font-size: 1.15rem; padding-bottom: .5rem; }
.st-key-double_clicks, .st-key-keep_pass, div:has(> .st-key-profile_watch) { display: none; }
/* Columns wrap before a chart or a table in them gets too narrow to read. */
[data-testid="stColumn"]:has(.chart, .figures, figure), [data-testid="stColumn"]:has(.chart) + div:last-child {
  min-width: min(15rem, 100%);
}
"""
_CLICKABLE = """
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".tr") ?? parentElement.appendChild(document.createElement("div"))
  root.className = "tr"
  if (root.html !== data.html) root.innerHTML = root.html = data.html  // or the keyboard's focus is lost
  root.onclick = (event) => {
    const picked = event.target.closest("[data-pick]")
    if (picked) setTriggerValue("pick", picked.dataset.pick)
  }
}
"""
_TO_TOP = """
export default function () {
  document.querySelector('[data-testid="stMain"]')?.scrollTo(0, 0)
}
"""
SINGLE_CLICK = "single-click-"  # begins the key of a button that ignores a double click's second half
# The browser counts clicks (`detail`) at the system's own double-click speed. The timer is for touch screens.
_IGNORE_DOUBLE_CLICKS = """
export default function ({ data: prefix }) {
  if (window.ignoresDoubleClicks) return
  window.ignoresDoubleClicks = true
  let first = null
  const near = (event) => Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) < 12
  window.addEventListener("pointermove", (event) => { if (first && !near(event)) first = null }, true)
  window.addEventListener("click", (event) => {
    if (first && (event.detail > 1 || (near(event) && event.timeStamp - first.timeStamp < 600))) {
      event.preventDefault()
      event.stopImmediatePropagation()
    } else {
      first = event.detail && event.target.closest(`[class*="st-key-${prefix}"]`) ? event : null
    }
  }, true)
}
"""


def styles() -> None:
    st.html(f"<style>{markup.stylesheet()}{_LAYOUT}</style>")


def show(part: str, *arguments: object) -> None:
    """A macro of the reports' parts.html."""
    # st.html strips the indentation that lines share, which would shift a document's own.
    html = markup.part(part, *arguments).replace("\n", "&#10;")
    st.html(f'<div class="tr">{html}</div>')


def show_clickable(key: str, part: str, *arguments: object, on_pick: Callable[[str], object]) -> None:
    """As `show`. `on_pick` gets the data-pick of what was clicked."""
    component("clickable", _CLICKABLE, key, {"html": markup.part(part, *arguments)}, on_pick)


def component(name: str, js: str, key: str, data: object, on_pick: Callable[[str], object] | None, **size: Any) -> None:
    """Runs a script of ours on `data`. `on_pick` gets what the script sets as the trigger value "pick"."""

    def picked() -> None:
        if on_pick and (pick := st.session_state[key]["pick"]):
            on_pick(str(pick))

    st.components.v2.component(name, js=js, isolate_styles=False)(key=key, data=data, on_pick_change=picked, **size)


def scroll_to_top(key: str) -> None:
    """Once for each key."""
    st.components.v2.component("to_top", js=_TO_TOP)(key=key)


def ignore_double_clicks() -> None:
    """On the buttons whose key begins with SINGLE_CLICK."""
    st.components.v2.component("double_clicks", js=_IGNORE_DOUBLE_CLICKS)(key="double_clicks", data=SINGLE_CLICK)


def notice(tone: Tone, text: str) -> None:
    show("notice", tone, text)


def unexpected(error: BaseException) -> str:
    return f"Something unexpected went wrong ({type(error).__name__}). The terminal has the details."


@contextmanager
def errors_shown() -> Iterator[None]:
    """An error shows here, and the rest of the page still does."""
    try:
        yield
    except TrustworthyRagError as error:
        notice("bad", str(error))


def paged(total: int, size: int, key: str) -> slice:
    """Draws page buttons where they are needed. Give a new key when the list is another."""
    pages = -(-total // size)
    if pages <= 1:
        return slice(0, total)
    page = st.pagination(pages, key=f"{key}-of-{pages}")
    return slice((page - 1) * size, page * size)


def download(label: str, content: Callable[[], str | bytes], name: str, **options: Any) -> None:
    kind = "application/octet-stream"
    st.download_button(label, content, name, kind, icon=":material/download:", on_click="ignore", **options)


def downloads(report: Callable[[str], str], formats: Sequence[str], stem: str, label: str = "", key: str = "") -> None:
    """A button for each format, which `report` takes. `key` tells several such rows on a page apart."""
    for format in formats:
        title, ending = ("Markdown", "md") if format == "markdown" else (format.upper(), format)
        download(label + title, partial(report, format), f"{stem}.{ending}", key=f"{key}-{format}" if key else None)


def choice(label: str, titles: Mapping[int, str], key: str) -> int:
    """A select box whose choice is the session's value under `key`, and so holds from page to page."""
    box, chosen = f"{key}_box", st.session_state.get(key)
    st.session_state[box] = chosen if chosen in titles else next(iter(titles))

    def changed() -> None:
        st.session_state[key] = st.session_state[box]

    return st.selectbox(label, titles, format_func=lambda id: one_line(titles[id]), key=box, on_change=changed)


def deletion(warning: str, id: int, delete: Callable[[], None]) -> None:
    notice("warn", warning)
    sure = st.checkbox("Yes, delete it", key=f"sure-{id}")
    st.button("Delete for good", type="primary", disabled=not sure, on_click=delete)
