project:
  type: website
  render: ["**/*.ipynb"]
  resources: [assets/katex/, assets/playground/]

lang: en-GB
filters: [assets/readme.lua]

format:
  html:
    theme: [default, assets/theme.scss]
    highlight-style: a11y
    html-math-method:
      method: katex
      url: /assets/katex/
    toc: true
    tbl-colwidths: false
    code-overflow: scroll
    format-links: false
    notebook-links: false
    grid:
      sidebar-width: 250px
      body-width: 860px
      margin-width: 210px

website:
  favicon: assets/logo.svg
  page-navigation: true
  bread-crumbs: false
  search:
    location: navbar
    type: overlay
  navbar:
    logo: assets/logo.svg
    logo-alt: "A circle between a square and a triangle"
    collapse: false
  sidebar:
    style: docked
    collapse-level: 2
    # Pages are listed by file name, after any whose first cell has a line such as "- order: 1".
    contents:
      - text: Home
        href: index.ipynb
      - section: Tutorial
        contents: tutorial/*.ipynb
      - section: Applications
        contents: applications/*.ipynb
      - section: Practice
        contents: [playground.ipynb, review.ipynb, glossary.ipynb]
      - section: Guides
        contents: guides/*.ipynb
      - section: Experiments
        contents: experiments/*.ipynb
      - section: API reference
        contents: api/*.ipynb
      - section: Inside the estimators
        contents: models/*.ipynb
      - section: Inside the command
        contents: command/*.ipynb
      - section: The search engine
        contents: engine/*.ipynb

metadata-files: [nbdev.yml]
