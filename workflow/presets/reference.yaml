# Both studies on the reference corpora (68.5M English, 23.5M German and 15.5M Italian words).
# Thresholds are scaled to their size. Elsewhere: --config data_folder=/path/to/shared
name: reference
seed: 1
replicates: 4
data_folder: ../shared
publish: true

languages:
  en:
    label: English
    corpus:
      path: "{data_folder}/corpora/en/*.txt.xz"
      citation: English Wikipedia (its contributors), early articles in copies from 2015 and 2023
    compounds:
      path: "{data_folder}/data/ladec/LADECv1-2019.csv"
      citation: LADEC (Gagné, Spalding and Schmidtke 2019)
      columns: {compound: stim, first: c1, second: c2}
      where: {correctParse: "yes"}
    similarity:
      MEN:
        path: "{data_folder}/data/men/MEN_dataset_lemma_form_full"
        citation: MEN (Bruni, Tran and Baroni 2014)
        columns: {first: 1, second: 2, score: 3}
        remove: "-[nvj]$"
      SimLex:
        path: "{data_folder}/data/simlex999/SimLex-999.txt"
        citation: SimLex-999 (Hill, Reichart and Korhonen 2015)
        columns: {first: word1, second: word2, score: SimLex999}
      WordSim:
        path: "{data_folder}/data/multilingual-simlex-ws353/wordsim353-english.txt"
        citation: Multilingual WordSim-353 (Leviant and Reichart 2015)
        columns: &wordsim {first: Word1, second: Word2}
  de:
    label: German
    corpus:
      path: "{data_folder}/corpora/de/*.txt.xz"
      citation: >-
        German Wikipedia and Klexikon (collected by Aumiller and Gertz 2022), and novels of about 1840-1920
        from the European Literary Text Collection (ELTeC)
    compounds:
      - path: "{data_folder}/data/wikidata-compounds/de_noun_noun.tsv"
        citation: Wikidata lexemes (Wikidata contributors), extracted by Karl Bartel, 2025
      - path: "{data_folder}/data/gecodb/de_noun_noun_frequent.tsv"
        citation: GeCoDB (Schäfer and Pankratz 2018), sampled by Shmalts 2024
    similarity:
      SimLex:
        path: "{data_folder}/data/multilingual-simlex-ws353/simlex-german.txt"
        citation: Multilingual SimLex-999 (Leviant and Reichart 2015)
        columns: &simlex {first: word 1, second: word 2}
      WordSim:
        path: "{data_folder}/data/multilingual-simlex-ws353/wordsim353-german.txt"
        citation: Multilingual WordSim-353 (Leviant and Reichart 2015)
        columns: *wordsim
  it:
    label: Italian
    corpus:
      path: "{data_folder}/corpora/it/*.txt.xz"
      citation: >-
        Mostly books of about 1840-1930, from the European Literary Text Collection (ELTeC) and Project
        Gutenberg; also Italian laws, Europarl (Koehn 2005), Wikipedia and Wikinews
    treebank:
      path: "{data_folder}/corpora/tagged/it.conllu.xz"
      citation: Italian PUD treebank (Universal Dependencies contributors)
    compounds:
      - path: data/italian_compounds.tsv
        citation: compoundry's own list, model-labelled and not checked by a native speaker
      - path: "{data_folder}/data/italian-compounds/sigmorphon_noun_noun.tsv"
        citation: SIGMORPHON segmentation task (Batsuren et al. 2022); selection and heads are model-labelled
    induce_from: 2
    similarity:
      SimLex:
        path: "{data_folder}/data/multilingual-simlex-ws353/simlex-italian.txt"
        citation: Multilingual SimLex-999 (Leviant and Reichart 2015)
        columns: *simlex
      WordSim:
        path: "{data_folder}/data/multilingual-simlex-ws353/wordsim353-italian.txt"
        citation: Multilingual WordSim-353 (Leviant and Reichart 2015)
        columns: *wordsim

anchors:
  path: data/anchors.tsv
  citation: compoundry's own list, model-labelled and not checked by a native speaker

word2vec:
  min_count: 10

crosslingual:
  train_on: en
  transparency:
    path: "{data_folder}/data/ladec/LADECv1-2019.csv"
    citation: LADEC (Gagné, Spalding and Schmidtke 2019)
    columns:
      compound: stim
      compositionality: ratingcmp
      modifier_transparency: ratingC1
      head_transparency: ratingC2
    where: {correctParse: "yes"}

plausibility:
  language: en
  ratings:
    path: "{data_folder}/data/graves2013/karma_police.csv"
    citation: Graves, Binder and Seidenberg 2013
    columns: {modifier: word1, head: word2, rating: acceptability_mean}
  outside_counts:
    path: "{data_folder}/data/graves2013/graves_2013.csv"
    citation: Graves, Binder and Seidenberg 2013
    columns: {pair: Stim, count: Gfrqs}
    remove: '^the |\.$'
  attested_pairs:
    path: "{data_folder}/data/graves2013/graves_2013.csv"
    citation: Graves, Binder and Seidenberg 2013
    columns: {pair: Stim}
    remove: '^the |\.$'
    where: {Class: "1"}
  robustness: true
  min_pair_count: 3
  min_pairs: 10

own_data:
  sensibility:
    table:
      path: "{data_folder}/data/guenther2020-sensibility/trials.tsv"
      citation: Sensibility judgements (Günther, Petilli and Marelli 2020), as distributed in Psych-201
    outcome: is_sensible
    participant: participant
    space: aligned    # trained on closed compounds, as these stimuli are
    formula: >
      s(head_proximity) + s(modifier_proximity) + s(constituent_similarity)
      + modifier_frequency + head_frequency
  lexical_decision:
    table:
      path: "{data_folder}/data/ladec/LADECv1-2019.csv"
      citation: LADEC (Gagné, Spalding and Schmidtke 2019), with times from the English Lexicon Project (Balota et al. 2007)
      columns: {compound: stim, modifier: c1, head: c2, length: stimlen, subtlex_frequency: stim_SLlg10wf}
      where: {correctParse: "yes"}
    outcome: elp_ld_rt
    outcome_type: reaction_time
    covariates: [length, subtlex_frequency]
    space: aligned

prediction:                 # the packaged predictors come from this section; it needs the extra `neural`
  language: en
  language_model: {name: HuggingFaceTB/SmolLM2-360M, revision: f8027fd0eaeea54caa13c31d31b9fdc459c38b49}
  encoder: {name: sentence-transformers/all-MiniLM-L6-v2, revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41}
  rating_sets:
    graves:
      path: "{data_folder}/data/graves2013/karma_police.csv"
      citation: Graves, Binder and Seidenberg 2013
      columns: {modifier: word1, head: word2, plausibility: acceptability_mean}
    guenther:
      path: "{data_folder}/data/guenther2020-sensibility/items.tsv"
      citation: Günther, Petilli and Marelli 2020, as cited by Psych-201
      columns: {sensibility: share_sensible, subset: is_novel}
      held_out: modifiers
    ladec:
      path: "{data_folder}/data/ladec/LADECv1-2019.csv"
      citation: LADEC (Gagné, Spalding and Schmidtke 2019)
      columns:
        compound: stim
        modifier: c1
        head: c2
        compositionality: ratingcmp
        modifier_transparency: ratingC1
        head_transparency: ratingC2
      where: {correctParse: "yes"}
      scale: [0, 100]
    composigen:
      path: "{data_folder}/data/composigen2026/compositionality_ratings.csv"
      citation: ComposiGen (Godbersen et al. 2026)
      layout: constituents
      scale: [0, 5]
      columns: {constituent: const, rating: mean}
