# Both studies on Wikipedia. The text and the published lists are downloaded once and cached.
# Raise `shards` for more text; subsampling and the count thresholds follow the corpus size.
name: wikipedia
seed: 1

languages:
  en:
    label: English
    corpus:
      url: https://huggingface.co/datasets/wikimedia/wikipedia/resolve/main/20231101.en/train-{shard}-of-00041.parquet
      shards: 2             # of 41
      citation: Wikipedia (its contributors), dump of 1 November 2023
    compounds: &ladec
      url: https://raw.githubusercontent.com/PranavAga/compounds-analysis/9e1d19ffdb2263567596ba675fa72a8ff1af6c7d/data/LADECv1-2019.csv
      sha256: 9cf9d0dfe8cd38f4173b1db10d1209b9670e54a90ad492650cc7fad2f19c0339
      citation: LADEC (Gagné, Spalding and Schmidtke 2019)
      columns: {compound: stim, first: c1, second: c2}
      where: {correctParse: "yes"}
    similarity:
      MEN:
        url: https://raw.githubusercontent.com/minimalparts/EVA/40fd6085053c5b29dc8e05579bd990c55b606df6/tests/MEN/data/MEN_dataset_lemma_form_full
        sha256: d13c9c666691944c29aa4bdee7128fa69eb5f9734603f8c6048d1bc2ca08465a
        citation: MEN (Bruni, Tran and Baroni 2014)
        columns: {first: 1, second: 2, score: 3}
        remove: "-[nvj]$"
      SimLex:
        url: https://raw.githubusercontent.com/minimalparts/EVA/40fd6085053c5b29dc8e05579bd990c55b606df6/tests/SimLex-999/SimLex-999.txt
        sha256: ca00ff8515a36cde32d13c2b83def23f5a167b67db93ebfcfb7dae039ba22c0b
        citation: SimLex-999 (Hill, Reichart and Korhonen 2015)
        columns: {first: word1, second: word2, score: SimLex999}
  de:
    label: German
    # translations:         # in place of `anchors`
    #   url: https://raw.githubusercontent.com/coezbek/hunalign-dict-muse/0950a115b315cab94a16b65c4e80df630c7058b3/dict/en-de.dict
    #   layout: hunalign
    #   citation: MUSE (Conneau et al. 2017), CC BY-NC 4.0
    corpus:
      url: https://huggingface.co/datasets/wikimedia/wikipedia/resolve/main/20231101.de/train-{shard}-of-00020.parquet
      shards: 2             # of 20
      citation: Wikipedia (its contributors), dump of 1 November 2023
    compounds:
      url: https://raw.githubusercontent.com/karlb/wikdict-compound/40cab8e6f61745011e43c2aa9e4aa13932304f72/tests/wikidata/wikidata_grouped_de.tsv
      sha256: 71d803fcbe4bdff65821d0fbb379c05cbb08456384917e72a3ec1b6e4bbb5edb
      citation: Wikidata lexemes (Wikidata contributors), extracted by Karl Bartel, 2025
      layout: wikidata
    similarity:
      SimLex:
        url: https://raw.githubusercontent.com/nmrksic/attract-repel/0f1b9f9467b30f97d6bb596d3c819fc5ffed642a/evaluation/simlex-german.txt
        sha256: 148afca63aebf62971a431b4ad481626b4ef9d7445ee99077faf72c7dfc6d72e
        citation: Multilingual SimLex-999 (Leviant and Reichart 2015)
        columns: &simlex {first: word 1, second: word 2}
  it:
    label: Italian
    # translations:         # in place of `anchors`
    #   url: https://raw.githubusercontent.com/coezbek/hunalign-dict-muse/0950a115b315cab94a16b65c4e80df630c7058b3/dict/en-it.dict
    #   layout: hunalign
    #   citation: MUSE (Conneau et al. 2017), CC BY-NC 4.0
    corpus:
      url: https://huggingface.co/datasets/wikimedia/wikipedia/resolve/main/20231101.it/train-{shard}-of-00010.parquet
      shards: 2             # of 10
      citation: Wikipedia (its contributors), dump of 1 November 2023
    compounds:
      path: data/italian_compounds.tsv
      citation: compoundry's own list, model-labelled and not checked by a native speaker
    induce_from: 5
    similarity:
      SimLex:
        url: https://raw.githubusercontent.com/nmrksic/attract-repel/0f1b9f9467b30f97d6bb596d3c819fc5ffed642a/evaluation/simlex-italian.txt
        sha256: 29f283f71e94a7aee47d060371a6ee7859d26aea99eb93d4a57af1fa5cfa2080
        citation: Multilingual SimLex-999 (Leviant and Reichart 2015)
        columns: *simlex

anchors:
  path: data/anchors.tsv
  citation: compoundry's own list, model-labelled and not checked by a native speaker

crosslingual:
  train_on: en
  transparency:
    <<: *ladec
    columns:
      compound: stim
      compositionality: ratingcmp
      modifier_transparency: ratingC1
      head_transparency: ratingC2

plausibility:
  language: en
  ratings:
    url: https://raw.githubusercontent.com/minimalparts/EVA/40fd6085053c5b29dc8e05579bd990c55b606df6/tests/acceptability/data/karma_police.csv
    sha256: b87be9b22c6a76d3ef796e20325c06a5cc7a561a9b8b68d6ac510ec3c4ed17ef
    citation: Graves, Binder and Seidenberg 2013
    columns: {modifier: word1, head: word2, rating: acceptability_mean}
  outside_counts:
    url: https://raw.githubusercontent.com/NickRiccardi/two-word-test/3cc84c10e50fa944afd4a8067895a182cafb7c9d/graves_2013.csv
    sha256: fc0da6abe40e352abf876b62dd43d6d90242dd8386ff5127034d1b70278b02d4
    citation: Graves, Binder and Seidenberg 2013
    columns: {pair: Stim, count: Gfrqs}
    remove: '^the |\.$'
