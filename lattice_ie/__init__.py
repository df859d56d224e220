"""Timed entities and topics, with exact posteriors, from speech recognisers' word lattices.

`extract` is the main job, and `explain`, `score_entities` and `train_entities` serve it. `decode` makes
lattices from audio. `lattice_info`, `summarize`, `draw` and `score_wer` look at lattices; `convert`, `prune`,
`rescore`, `nbest` and `consensus` write them. The rest make grammars (whose building blocks are in
`lattice_ie.grammar`), language models and vocabularies.
"""

import importlib
from typing import TYPE_CHECKING, Any

from lattice_ie.errors import GrammarError, InputError, LatticeIEError

if TYPE_CHECKING:
    from lattice_ie.entities.candidates import Entity, Support
    from lattice_ie.entities.card import TrainingReport, TrainingSet
    from lattice_ie.entities.explanation import Explanation, Feature, Occurrence
    from lattice_ie.formats.kwslist import Detection, FoundKeyword, kwslist_lines
    from lattice_ie.formats.options import AudioOptions, ReadOptions
    from lattice_ie.formats.queries import read_queries
    from lattice_ie.formats.tally import Tally
    from lattice_ie.formats.tracked_topics import TrackedTopic
    from lattice_ie.grammar.compiled import Grammar
    from lattice_ie.index.alerts.state import Alert, read_alerts
    from lattice_ie.index.export.loading import Loaded
    from lattice_ie.index.hits import Evidence, Hit
    from lattice_ie.index.keywords import find_keywords
    from lattice_ie.index.reading import IndexInfo
    from lattice_ie.index.searching import Index
    from lattice_ie.pipeline.alerting import AlertRun, alerts, watch_alerts
    from lattice_ie.pipeline.decoding import decode, partition
    from lattice_ie.pipeline.drawing import Drawing, draw, save_drawings
    from lattice_ie.pipeline.entity_scoring import EntityReport, score_entities
    from lattice_ie.pipeline.entity_training import train_entities
    from lattice_ie.pipeline.explaining import explain
    from lattice_ie.pipeline.exporting import export_index, load_into_server, search_request
    from lattice_ie.pipeline.extraction import extract
    from lattice_ie.pipeline.extractor import Extraction
    from lattice_ie.pipeline.grammar_work import CaseResult, apply_grammar, check_grammar, compile_grammar
    from lattice_ie.pipeline.harvesting.job import HarvestReport, harvest
    from lattice_ie.pipeline.index_adding import add_to_index
    from lattice_ie.pipeline.index_merging import merge_indexes
    from lattice_ie.pipeline.indexing import Added, index_info, remove_from_index
    from lattice_ie.pipeline.inspection import LatticeInfo, lattice_info
    from lattice_ie.pipeline.language_models import (
        ModelInfo,
        Perplexity,
        export_lm,
        mix_lms,
        perplexity,
        prune_lm,
        train_lm,
    )
    from lattice_ie.pipeline.new_words import RefreshReport, WordReport, add_words, refresh_vocabulary
    from lattice_ie.pipeline.pronouncing import Pronounced, Pronunciation, pronounce, train_pronouncer
    from lattice_ie.pipeline.recognisers import DecodeOptions
    from lattice_ie.pipeline.refining import RefineOptions
    from lattice_ie.pipeline.scoring import score_wer
    from lattice_ie.pipeline.spreading.journal import journal_beside
    from lattice_ie.pipeline.stories import StoryOptions, stories
    from lattice_ie.pipeline.story_telling import Story
    from lattice_ie.pipeline.summary import Setup, Summary, summarize
    from lattice_ie.pipeline.toolbox import consensus, convert, nbest, prune, rescore
    from lattice_ie.pipeline.topic_scoring import (
        SegmentationReport,
        score_segmentation,
        score_topics,
        score_tracking,
    )
    from lattice_ie.pipeline.topic_training import train_topics
    from lattice_ie.pipeline.tracking import track
    from lattice_ie.scoring.diarization import SpeakerReport, score_speakers
    from lattice_ie.scoring.keywords import KeywordReport, score_keywords
    from lattice_ie.scoring.retrieval import RetrievalReport, score_retrieval
    from lattice_ie.scoring.topic_hits import TopicReport
    from lattice_ie.scoring.tracking import TrackingReport
    from lattice_ie.scoring.word_errors import UtteranceErrors, WerReport
    from lattice_ie.topics.card import TopicTrainingReport
    from lattice_ie.topics.labelling import StoryTopic
    from lattice_ie.topics.posteriors import Topic
    from lattice_ie.topics.thesaurus.tree import Descriptor
    from lattice_ie.topics.tracking.windows import Trial
    from lattice_ie.web.server import serve

__all__ = [
    "Added",
    "Alert",
    "AlertRun",
    "AudioOptions",
    "CaseResult",
    "DecodeOptions",
    "Descriptor",
    "Detection",
    "Drawing",
    "Entity",
    "EntityReport",
    "Evidence",
    "Explanation",
    "Extraction",
    "Feature",
    "FoundKeyword",
    "Grammar",
    "GrammarError",
    "HarvestReport",
    "Hit",
    "Index",
    "IndexInfo",
    "InputError",
    "KeywordReport",
    "LatticeIEError",
    "LatticeInfo",
    "Loaded",
    "ModelInfo",
    "Occurrence",
    "Perplexity",
    "Pronounced",
    "Pronunciation",
    "ReadOptions",
    "RefineOptions",
    "RefreshReport",
    "RetrievalReport",
    "SegmentationReport",
    "Setup",
    "SpeakerReport",
    "Story",
    "StoryOptions",
    "StoryTopic",
    "Summary",
    "Support",
    "Tally",
    "Topic",
    "TopicReport",
    "TopicTrainingReport",
    "TrackedTopic",
    "TrackingReport",
    "TrainingReport",
    "TrainingSet",
    "Trial",
    "UtteranceErrors",
    "WerReport",
    "WordReport",
    "add_to_index",
    "add_words",
    "alerts",
    "apply_grammar",
    "check_grammar",
    "compile_grammar",
    "consensus",
    "convert",
    "decode",
    "draw",
    "explain",
    "export_index",
    "export_lm",
    "extract",
    "find_keywords",
    "harvest",
    "index_info",
    "journal_beside",
    "kwslist_lines",
    "lattice_info",
    "load_into_server",
    "merge_indexes",
    "mix_lms",
    "nbest",
    "partition",
    "perplexity",
    "pronounce",
    "prune",
    "prune_lm",
    "read_alerts",
    "read_queries",
    "refresh_vocabulary",
    "remove_from_index",
    "rescore",
    "save_drawings",
    "score_entities",
    "score_keywords",
    "score_retrieval",
    "score_segmentation",
    "score_speakers",
    "score_topics",
    "score_tracking",
    "score_wer",
    "search_request",
    "serve",
    "stories",
    "summarize",
    "track",
    "train_entities",
    "train_lm",
    "train_pronouncer",
    "train_topics",
    "watch_alerts",
]

# Importing Numba takes a third of a second, which `--help` should not pay.
_MODULES = {
    "entities.candidates": "Entity Support",
    "entities.card": "TrainingReport TrainingSet",
    "pipeline.entity_training": "train_entities",
    "pipeline.explaining": "explain",
    "entities.explanation": "Explanation Feature Occurrence",
    "formats.options": "AudioOptions ReadOptions",
    "grammar.compiled": "Grammar",
    "pipeline.decoding": "decode partition",
    "pipeline.recognisers": "DecodeOptions",
    "pipeline.new_words": "RefreshReport WordReport add_words refresh_vocabulary",
    "pipeline.pronouncing": "Pronounced Pronunciation pronounce train_pronouncer",
    "pipeline.drawing": "Drawing draw save_drawings",
    "pipeline.entity_scoring": "EntityReport score_entities",
    "pipeline.extraction": "extract",
    "pipeline.extractor": "Extraction",
    "pipeline.grammar_work": "CaseResult apply_grammar check_grammar compile_grammar",
    "pipeline.harvesting.job": "HarvestReport harvest",
    "pipeline.inspection": "LatticeInfo lattice_info",
    "pipeline.language_models": "ModelInfo Perplexity export_lm mix_lms perplexity prune_lm train_lm",
    "pipeline.refining": "RefineOptions",
    "pipeline.scoring": "score_wer",
    "pipeline.summary": "Setup Summary summarize",
    "pipeline.toolbox": "consensus convert nbest prune rescore",
    "pipeline.topic_scoring": "SegmentationReport score_segmentation score_topics score_tracking",
    "scoring.retrieval": "RetrievalReport score_retrieval",
    "scoring.diarization": "SpeakerReport score_speakers",
    "scoring.keywords": "KeywordReport score_keywords",
    "index.keywords": "find_keywords",
    "formats.kwslist": "Detection FoundKeyword kwslist_lines",
    "scoring.topic_hits": "TopicReport",
    "formats.tracked_topics": "TrackedTopic",
    "pipeline.tracking": "track",
    "topics.tracking.windows": "Trial",
    "scoring.tracking": "TrackingReport",
    "scoring.word_errors": "UtteranceErrors WerReport",
    "pipeline.stories": "StoryOptions stories",
    "index.alerts.state": "Alert read_alerts",
    "pipeline.alerting": "AlertRun alerts watch_alerts",
    "index.searching": "Index",
    "index.hits": "Evidence Hit",
    "index.reading": "IndexInfo",
    "index.export.loading": "Loaded",
    "pipeline.exporting": "export_index load_into_server search_request",
    "pipeline.index_merging": "merge_indexes",
    "formats.tally": "Tally",
    "pipeline.index_adding": "add_to_index",
    "pipeline.spreading.journal": "journal_beside",
    "pipeline.indexing": "Added index_info remove_from_index",
    "formats.queries": "read_queries",
    "pipeline.story_telling": "Story",
    "pipeline.topic_training": "train_topics",
    "topics.card": "TopicTrainingReport",
    "topics.labelling": "StoryTopic",
    "topics.posteriors": "Topic",
    "web.server": "serve",
    "topics.thesaurus.tree": "Descriptor",
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(importlib.import_module(f"lattice_ie.{module}"), name)
    raise AttributeError(f"module 'lattice_ie' has no attribute {name!r}")
