# Needs the "latest" R environment, with stopwords. Writes the lists that step_stopwords() reads.
for (source in c("snowball", "stopwords-iso")) {
  languages <- stopwords::stopwords_getlanguages(source)
  lists <- lapply(setNames(nm = languages), stopwords::stopwords, source = source)
  file <- gzfile(file.path("../../tidymod/recipes/text/stopwords", paste0(source, ".json.gz")), "w", compression = 9)
  writeLines(jsonlite::toJSON(lists), file)
  close(file)
}
