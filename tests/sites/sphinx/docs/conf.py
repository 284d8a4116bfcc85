project = "Ops"
html_baseurl = "https://docs.example.com/ops/"
extensions = ["myst_parser", "sphinx_design"]
myst_enable_extensions = ["attrs_block", "colon_fence"]
myst_heading_anchors = 3
html_theme = "basic"
