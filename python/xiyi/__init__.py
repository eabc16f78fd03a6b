"""Zero-shot Chinese text analysis, translation, and your own BERT-like models.

>>> import xiyi
>>> analyzer = xiyi.Analyzer()
>>> analyzer.extract("商品没收到，申请全额退款", "提取用户申请退款的具体原因")[0].text
'商品没收到'
"""

from ._core import version as __version__
from ._methods import Options, TranslationOptions
from ._predicting import PredictOptions
from .analyzer import Analyzer, AnalyzerSettings
from .client import Client
from .errors import (
    AuthenticationError,
    BatchError,
    CancelledError,
    DeadlineError,
    Error,
    FileError,
    ForbiddenError,
    IncompleteError,
    IncompleteFileError,
    InvalidArgumentError,
    LimitError,
    MissingFieldError,
    ModelError,
    ModelWarning,
    NetworkError,
    NotFoundError,
    OverloadedError,
    TruncationWarning,
    UnavailableError,
    UnsupportedError,
)
from .examples import Examples
from .files import FileOptions
from .masking import Masked, MaskedSpan, MaskOptions
from .pipelines import pipeline
from .predictor import Predictor, PredictorSettings
from .results import (
    Analysis,
    FileNote,
    FolderEntry,
    Language,
    ModelInfo,
    NearExample,
    Note,
    Result,
    TranslatedFile,
    Translation,
)
from .retrieval import Embedding, EmbedOptions, Ranked, RerankOptions
from .task import Task
from .translator import Translator, TranslatorSettings
from .turns import transcript
from .typed import Typed

__all__ = [
    "Analysis",
    "Analyzer",
    "AnalyzerSettings",
    "AuthenticationError",
    "BatchError",
    "CancelledError",
    "Client",
    "DeadlineError",
    "EmbedOptions",
    "Embedding",
    "Error",
    "Examples",
    "FileError",
    "FileNote",
    "FileOptions",
    "FolderEntry",
    "ForbiddenError",
    "IncompleteError",
    "IncompleteFileError",
    "InvalidArgumentError",
    "Language",
    "LimitError",
    "MaskOptions",
    "Masked",
    "MaskedSpan",
    "MissingFieldError",
    "ModelError",
    "ModelInfo",
    "ModelWarning",
    "NearExample",
    "NetworkError",
    "NotFoundError",
    "Note",
    "Options",
    "OverloadedError",
    "PredictOptions",
    "Predictor",
    "PredictorSettings",
    "Ranked",
    "RerankOptions",
    "Result",
    "Task",
    "TranslatedFile",
    "Translation",
    "TranslationOptions",
    "Translator",
    "TranslatorSettings",
    "TruncationWarning",
    "Typed",
    "UnavailableError",
    "UnsupportedError",
    "__version__",
    "pipeline",
    "transcript",
]
