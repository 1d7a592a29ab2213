"""The script that Streamlit runs. Its one argument is the catalog."""

import sys
from functools import partial

import streamlit as st

from eddycat.app.screens import (
    averages,
    closures,
    model,
    overview,
    snapshot,
    sql,
    statistics,
    structures,
)
from eddycat.app.screens.common import open_catalog, plainly, problems_shown

st.set_page_config("eddycat", layout="wide")
st.html("<style>.stMainBlockContainer { padding-top: 3.5rem }</style>")
with problems_shown():
    catalog = open_catalog(sys.argv[1])
    screens = {
        "Overview": overview.show,
        "Structures": structures.show,
        "Snapshot": snapshot.show,
        "Statistics": statistics.show,
        "Averages": averages.show,
        "Model": model.show,
        "Closures": closures.show,
        "SQL": sql.show,
    }
    only_cases = not catalog.current("series") and (
        catalog.current("case") | catalog.current("field")
    )
    first = "Closures" if only_cases else "Overview"
    st.session_state["pages"] = pages = {
        title: st.Page(
            partial(show, catalog), title=title, url_path=title.lower(), default=title == first
        )
        for title, show in screens.items()
    }
    page = st.navigation(list(pages.values()), position="top")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.header(page.title, anchor=False, width="content")
        st.caption(plainly(str(catalog.path)), text_alignment="right")
    page.run()
