"""The dashboard, which `streamlit_app.py` puts together. Only this package imports Streamlit.

`shell/` holds the state and the widgets that everything else uses. `sidebar/`, `frame/` and `tabs/`
draw the areas of the page, `parts/` holds what several tabs share, and `practice/` is the exercise
page. The models and their figures come from `dtengine.study`.
"""
