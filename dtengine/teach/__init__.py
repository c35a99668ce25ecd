"""The lessons and the practice exercises.

`lesson.py` defines a lesson, `course/` holds the lessons, and the two `*_readings.py` modules
compute the figures that they quote. `practice/` makes and marks exercises. This package works on
the page's state and does not import Streamlit: `ui/frame/lesson_card.py` and `ui/practice` draw it.
"""
