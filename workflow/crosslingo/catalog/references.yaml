# BibTeX fields by citation key. `cites` has patterns for the hub ids and names that it is cited for.
williams2018mnli:
  cites: [nyu-mll/multi_nli]
  author: Adina Williams and Nikita Nangia and Samuel R. Bowman
  title: A Broad-Coverage Challenge Corpus for Sentence Understanding through Inference
  booktitle: Proceedings of NAACL-HLT
  year: 2018
conneau2018xnli:
  cites: [facebook/xnli]
  author: Alexis Conneau and Ruty Rinott and Guillaume Lample and Adina Williams and Samuel R. Bowman and Holger Schwenk and Veselin Stoyanov
  title: "{XNLI}: Evaluating Cross-lingual Sentence Representations"
  booktitle: Proceedings of EMNLP
  year: 2018
bel2024escola:
  cites: [nbel/EsCoLA]
  author: Núria Bel and Marta Punsola and Valle Ruiz-Fernández
  title: "{EsCoLA}: {Spanish} Corpus of Linguistic Acceptability"
  booktitle: Proceedings of LREC-COLING
  year: 2024
adelani2024sib:
  cites: [Davlan/sib200]
  author: David Ifeoluwa Adelani and Hannah Liu and Xiaoyu Shen and Nikita Vassilyev and Jesujoba O. Alabi and Yanke Mao and Haonan Gao and En-Shiun Annie Lee
  title: "{SIB-200}: A Simple, Inclusive, and Big Evaluation Dataset for Topic Classification in 200+ Languages and Dialects"
  booktitle: Proceedings of EACL
  year: 2024
warstadt2020blimp:
  cites: [nyu-mll/blimp]
  author: Alex Warstadt and Alicia Parrish and Haokun Liu and Anhad Mohananey and Wei Peng and Sheng-Fu Wang and Samuel R. Bowman
  title: "{BLiMP}: The Benchmark of Linguistic Minimal Pairs for {English}"
  journal: Transactions of the Association for Computational Linguistics
  year: 2020

reimers2020multilingual:
  cites: [sentence-transformers/paraphrase-multilingual-*]
  author: Nils Reimers and Iryna Gurevych
  title: Making Monolingual Sentence Embeddings Multilingual using Knowledge Distillation
  booktitle: Proceedings of EMNLP
  year: 2020
devlin2019bert:
  cites: [google-bert/bert-*]
  author: Jacob Devlin and Ming-Wei Chang and Kenton Lee and Kristina Toutanova
  title: "{BERT}: Pre-training of Deep Bidirectional Transformers for Language Understanding"
  booktitle: Proceedings of NAACL-HLT
  year: 2019
conneau2020xlmr:
  cites: [FacebookAI/xlm-roberta-*]
  author: Alexis Conneau and Kartikay Khandelwal and Naman Goyal and Vishrav Chaudhary and Guillaume Wenzek and Francisco Guzmán and Edouard Grave and Myle Ott and Luke Zettlemoyer and Veselin Stoyanov
  title: Unsupervised Cross-lingual Representation Learning at Scale
  booktitle: Proceedings of ACL
  year: 2020
he2023debertav3:
  cites: [microsoft/*deberta-v3-*]
  author: Pengcheng He and Jianfeng Gao and Weizhu Chen
  title: "{DeBERTaV3}: Improving {DeBERTa} using {ELECTRA}-Style Pre-Training with Gradient-Disentangled Embedding Sharing"
  booktitle: Proceedings of ICLR
  year: 2023
xue2021mt5:
  cites: [google/mt5-*]
  author: Linting Xue and Noah Constant and Adam Roberts and Mihir Kale and Rami Al-Rfou and Aditya Siddhant and Aditya Barua and Colin Raffel
  title: "{mT5}: A Massively Multilingual Pre-trained Text-to-Text Transformer"
  booktitle: Proceedings of NAACL-HLT
  year: 2021
gutierrez2022maria:
  cites: [PlanTL-GOB-ES/roberta-*-bne]
  author: Asier Gutiérrez-Fandiño and Jordi Armengol-Estapé and Marc Pàmies and others
  title: "{MarIA}: {Spanish} Language Models"
  journal: Procesamiento del Lenguaje Natural
  year: 2022
radford2019gpt2:
  cites: [openai-community/gpt2*]
  author: Alec Radford and Jeffrey Wu and Rewon Child and David Luan and Dario Amodei and Ilya Sutskever
  title: Language Models are Unsupervised Multitask Learners
  howpublished: OpenAI technical report
  year: 2019

raffel2020t5:
  cites: [google-t5/t5-*]
  author: Colin Raffel and Noam Shazeer and Adam Roberts and Katherine Lee and Sharan Narang and Michael Matena and Yanqi Zhou and Wei Li and Peter J. Liu
  title: Exploring the Limits of Transfer Learning with a Unified Text-to-Text Transformer
  journal: Journal of Machine Learning Research
  year: 2020
nllb2022:
  cites: [facebook/nllb-200-*]
  author: "{NLLB Team} and Marta R. Costa-jussà and James Cross and others"
  title: "No Language Left Behind: Scaling Human-Centered Machine Translation"
  howpublished: arXiv:2207.04672
  year: 2022
fan2021m2m:
  cites: [facebook/m2m100_*]
  author: Angela Fan and Shruti Bhosale and Holger Schwenk and others
  title: Beyond {English}-Centric Multilingual Machine Translation
  journal: Journal of Machine Learning Research
  year: 2021
kudugunta2023madlad:
  cites: [google/madlad400-*]
  author: Sneha Kudugunta and Isaac Caswell and Biao Zhang and others
  title: "{MADLAD-400}: A Multilingual and Document-Level Large Audited Dataset"
  howpublished: arXiv:2309.04662
  year: 2023
tiedemann2020opus:
  cites: [Helsinki-NLP/opus-mt-*]
  author: Jörg Tiedemann and Santhosh Thottingal
  title: "{OPUS-MT} -- Building Open Translation Services for the World"
  booktitle: Proceedings of EAMT
  year: 2020
forcada2011apertium:
  cites: [apertium]
  author: Mikel L. Forcada and Mireia Ginestí-Rosell and Jacob Nordfalk and others
  title: "{Apertium}: A Free/Open-Source Platform for Rule-Based Machine Translation"
  journal: Machine Translation
  year: 2011

loshchilov2019adamw:
  cites: [AdamW]
  author: Ilya Loshchilov and Frank Hutter
  title: Decoupled Weight Decay Regularization
  booktitle: Proceedings of ICLR
  year: 2019
hu2022lora:
  cites: [LoRA]
  author: Edward J. Hu and Yelong Shen and Phillip Wallis and Zeyuan Allen-Zhu and Yuanzhi Li and Shean Wang and Lu Wang and Weizhu Chen
  title: "{LoRA}: Low-Rank Adaptation of Large Language Models"
  booktitle: Proceedings of ICLR
  year: 2022
holm1979:
  cites: ["Holm's method"]
  author: Sture Holm
  title: A Simple Sequentially Rejective Multiple Test Procedure
  journal: Scandinavian Journal of Statistics
  year: 1979
