"""From the text of a query to something that scores pictures.

The way is always `grammar` (a formula over terms), `planner` (what each term means), `builder`
(a scorer for each). `reader` does those in turn for a server.
"""
