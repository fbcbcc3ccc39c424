"""Profiles side by side, as files, and their deletion."""

from pathlib import PurePath

import streamlit as st

from dashboard.components import samples
from dashboard.components.assessment import show_compared
from dashboard.shell import display, session
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import count
from trustworthy_rag.services import profiles
from trustworthy_rag.services.profiles import BUILT_IN, profile_file, read_profile
from trustworthy_rag.services.stored import Run
from trustworthy_rag.tuning.assessment import Assessment
from trustworthy_rag.tuning.labelled import default_profile


def show_profiles(run: Run, assessment: Assessment) -> None:
    _compare(run, assessment)
    files, deletion = st.columns(2, gap="large")
    with files:
        _files(run, assessment)
    with deletion:
        _delete()


def _compare(run: Run, assessment: Assessment) -> None:
    names = session.workspace().profiles.names()
    name = st.selectbox("Compare the sliders with", names, format_func=one_line, width=320)
    other = Assessment(assessment.labelled, profiles.find(name, run.preset, session.workspace()))
    if warning := other.profile.misfit(run.preset):
        display.notice("warn", warning)
    show_compared(("the sliders as they stand", name), assessment, other)
    places = assessment.flipped(other.alarms)
    st.caption(f"They differ on {count(len(places), 'verdict')}.")
    if places:
        samples.listing(run, assessment, places, "differing", ("Under B", lambda at: other.sample(at).verdict))


def _files(run: Run, assessment: Assessment) -> None:
    st.subheader("As a file", help="`--profile FILE` and the library take the same file.")
    content = profile_file(session.as_tuned(assessment.profile, run.preset))
    st.download_button("Export", content, "profile.json", icon=":material/download:", on_click="ignore")
    if file := st.file_uploader("Import a profile", key=session.key_of("profile-file")):
        with display.errors_shown():
            imported = read_profile(file.name, file.getvalue(), default_profile(run.preset))
            name = st.text_input("Store it as", PurePath(file.name).stem)
            if st.button("Import and use it", type="primary"):
                session.activate(profiles.save(name, imported, session.workspace(), replace=False))
                session.clear("profile-file")
                st.rerun()


def _delete() -> None:
    if not (names := [name for name in session.workspace().profiles.names() if name != BUILT_IN]):
        return
    st.subheader("Delete")
    name = st.selectbox("Profile to delete", names, None, one_line)
    if st.button("Delete for good", disabled=name is None) and name:
        profiles.delete(name, session.workspace())
        if session.settings().profile.casefold() == name.casefold():
            session.activate(BUILT_IN)
        st.rerun()
