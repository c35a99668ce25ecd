"""Pictures of trees and charts of their scores, for the page, notebooks and documents.

For a tree, `view` chooses the nodes to show, `dot` describes them, and `svg` lays them out. The
`*_charts` modules make plotly figures from the parts in `figures`. `text` escapes users' text.
"""
