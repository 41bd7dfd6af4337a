from streamlit.testing.v1 import AppTest


def page():
    import streamlit as st

    from calibrant.ui.context import end_page

    try:
        end_page()
        st.text("the rest")
    finally:
        st.text("cleared up")


def test_what_surrounds_a_page_that_ends_early_can_still_clear_up():
    drawn = AppTest.from_function(page, default_timeout=60).run()
    assert [text.value for text in drawn.text] == ["cleared up"] and not drawn.exception
