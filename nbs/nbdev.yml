project:
  output-dir: _docs

website:
  title: "knn_nb"
  description: "Exact, tie-fair and fast k-nearest neighbours, written as a tutorial"
