site_name: Ops
site_url: https://docs.example.com/ops/
theme: {name: null, custom_dir: theme}
plugins: [include-markdown]
markdown_extensions:
  - admonition
  - attr_list
  - footnotes
  - pymdownx.superfences
  - pymdownx.tabbed: {alternate_style: true}
  - pymdownx.snippets: {base_path: [snippets]}
  - markdown_include.include: {base_path: shared}
