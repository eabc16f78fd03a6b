"""A dataclass or a Pydantic model as a schema: the tasks that it asks for, and filling it in."""

import asyncio
import dataclasses
import enum
import types
import typing
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any, Literal

from ._arguments import choices_of
from ._claims import claim_of
from .errors import InvalidArgumentError, MissingFieldError
from .results import Analysis, Result
from .task import Task
from .typed import CONVERSIONS, Conversion, Typed


@dataclasses.dataclass
class _Field:
    name: str
    place: str  # For messages.
    description: str | None
    required: bool
    many: bool = False
    nullable: bool = False
    typed: Typed | None = None
    # Exactly one of these says what an item is.
    span: type | None = None  # str or Result
    conversion: Conversion | None = None
    choices: dict[str, object] | None = None
    record: "_Record | None" = None

    def own(self) -> "_Field":
        """The field that gets this label's span."""
        return self.record.fields[0] if self.record else self

    def below(self) -> list["_Field"]:
        return self.record.fields[1:] if self.record else []

    def label(self) -> dict[str, Any]:
        children = [field.label() for field in self.below()]
        label = {"name": self.name, "description": self.description or "", "children": children}
        typed = self.own().typed or self.typed
        return label | (typed._keys() if typed else {})

    def fit(self, label: dict[str, Any]) -> None:
        """Changes the type that a compiled label's name implied, if its values would not do."""
        conversion = self.own().conversion
        implied = not (self.own().typed or self.typed)
        if conversion and implied and label.get("type") not in conversion.types:
            label["type"] = conversion.types[0]
        for field, child in zip(self.below(), label["children"], strict=True):
            field.fit(child)

    def classification(self) -> Task:
        names = list(self.choices or ())
        yes = next((name for name in names if name.lower() in ("是", "yes", "true")), None)
        if yes is None or len(names) != 2:
            return Task.from_classes(names, multi=self.many)
        # Yes and no say nothing by themselves: the model reads the claim, and no wins by default.
        claim = claim_of(self.description or self.name)
        labels = [
            {"name": name, "description": claim if name == yes else "", "catch_all": name != yes}
            for name in names
        ]
        return Task.from_classes(labels)

    def item(self, result: Result) -> object:
        if self.choices is not None:
            return self.choices[result.type]
        if self.conversion is not None:
            return self.conversion.of(result)
        if self.span is str and self.typed and result.value is not None and not result.value_end:
            return str(result.value)
        if self.record is None:
            return result if self.span is Result else result.text
        own, *others = self.record.fields
        below = [(field, field.among(result.children)) for field in others]
        return self.record.filled([(own, [result]), *below])

    def among(self, results: Sequence[Result]) -> list[Result]:
        return [result for result in results if result.type == self.name]


@dataclasses.dataclass
class _Record:
    cls: type
    fields: list[_Field]

    def filled(self, found: Sequence[tuple[_Field, Sequence[Result]]]) -> object:
        values: dict[str, object] = {}
        for field, spans in found:
            conversion = field.own().conversion
            results = [one for one in spans if not conversion or conversion.of(one) is not None]
            if results and not field.many:
                values[field.name] = field.item(max(results, key=lambda one: one.confidence))
            elif results or (field.many and field.required):
                values[field.name] = [field.item(result) for result in results]
            elif field.required and field.nullable:
                values[field.name] = None
            elif field.required and spans:
                raise MissingFieldError(
                    f"what was found for {field.place} has no single value of its type; a relative"
                    " date needs today=. Give the field a default, or let it be None"
                )
            elif field.required:
                raise MissingFieldError(
                    f"nothing was found for {field.place}; give it a default, or let it be None"
                )
        try:
            if hasattr(self.cls, "model_validate"):
                return self.cls.model_validate(values, by_name=True, by_alias=False)
            return self.cls(**values)
        except ValueError as error:  # The class's own checks.
            raise InvalidArgumentError(str(error)) from error


def _is_record(cls: object) -> bool:
    return isinstance(cls, type) and (dataclasses.is_dataclass(cls) or hasattr(cls, "model_fields"))


def _description_in(notes: Iterable[object]) -> str | None:
    """The first that is a string, or one of Pydantic's Fields with a description."""
    found = (
        note if isinstance(note, str) else getattr(note, "description", None) for note in notes
    )
    return next(filter(None, found), None)


def _declared(cls: type) -> Iterator[tuple[str, Any, str | None, bool]]:
    """Each field's name, type and description, and whether it is required."""
    if (infos := getattr(cls, "__pydantic_fields__", None)) is not None:
        for name, info in infos.items():
            hint = Annotated[info.annotation, *info.metadata] if info.metadata else info.annotation
            yield name, hint, _description_in([info]), info.is_required()
        return
    try:
        hints = typing.get_type_hints(cls, include_extras=True)
    except NameError as error:
        raise InvalidArgumentError(f"the types of {cls.__name__} are unknown: {error}") from None
    for field in dataclasses.fields(cls):
        if field.init:
            required = field.default is field.default_factory is dataclasses.MISSING
            yield field.name, hints[field.name], field.metadata.get("description"), required


def _read_type(field: _Field, hint: Any, outer: tuple[type, ...]) -> None:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        field.description = field.description or _description_in(arguments[1:])
        field.typed = next((note for note in arguments if isinstance(note, Typed)), field.typed)
        _read_type(field, arguments[0], outer)
    elif origin in (typing.Union, types.UnionType) and len({*arguments} - {type(None)}) == 1:
        field.nullable = True
        _read_type(field, next(one for one in arguments if one is not type(None)), outer)
    elif origin in (list, Sequence) and not field.many:
        field.many = True
        _read_type(field, arguments[0], outer)
    elif hint in (str, Result):
        field.span = hint
    elif isinstance(hint, type) and hint in CONVERSIONS:
        field.conversion = CONVERSIONS[hint]
    elif origin is Literal:
        field.choices = {str(value): value for value in arguments}
    elif isinstance(hint, enum.EnumType):
        field.choices = choices_of(hint)
    elif hint is bool and not field.many:
        field.choices = {"是": True, "否": False}
    elif _is_record(hint) and hint not in outer:
        field.record = _read_record(hint, outer)
    else:
        raise InvalidArgumentError(
            f"{field.place} cannot be filled with {hint}: use str, xiyi.Result, date, datetime,"
            " time, Decimal, float, int, bool, a Literal, an Enum,"
            " another such class that does not hold itself, or a list of one of those"
        )


def _read_record(cls: type, outer: tuple[type, ...]) -> _Record:
    fields = []
    for name, hint, description, required in _declared(cls):
        fields.append(_Field(name, f"{cls.__name__}.{name}", description, required))
        _read_type(fields[-1], hint, (*outer, cls))
        if outer and fields[-1].choices is not None:
            raise InvalidArgumentError(
                f"{fields[-1].place} is a class, which only a whole text has: move it to"
                f" {outer[0].__name__}"
            )
    if not fields:
        raise InvalidArgumentError(f"{cls.__name__} has no fields")
    if outer and fields[0].span is None and fields[0].conversion is None:
        raise InvalidArgumentError(
            f"{fields[0].place} must be a str or a xiyi.Result, a date or a number: the first field"
            " of a nested class gets the span that the others are about"
        )
    return _Record(cls, fields)


class Form:
    """One task finds all spans, and each choice is a classification of its own."""

    def __init__(self, cls: type) -> None:
        if not _is_record(cls):
            raise InvalidArgumentError(f"{cls.__name__} is no dataclass or Pydantic model")
        self._record = _read_record(cls, ())
        self._spans = [field for field in self._record.fields if field.choices is None]
        self._choices = [field for field in self._record.fields if field.choices is not None]
        self.tasks = [field.classification() for field in self._choices]
        if self._spans:
            labels = [field.label() for field in self._spans]
            task = Task.from_schema({"kind": "extract", "labels": labels})
            schema = task.to_dict()
            for field, label in zip(self._spans, schema["labels"], strict=True):
                field.fit(label)
            self.tasks.append(task if schema == task.to_dict() else Task.from_schema(schema))

    @property
    def questions(self) -> dict[str, Task]:
        """`tasks` by name: a choice has its field's, and the spans have the class's."""
        names = [*(field.name for field in self._choices), f"{self._record.cls.__name__} spans"]
        return dict(zip(names, self.tasks, strict=False))

    def filled(self, analyses: Sequence[Analysis]) -> object:
        """From an analysis for each of `tasks`."""
        found: list[tuple[_Field, Sequence[Result]]] = list(
            zip(self._choices, analyses, strict=False)
        )
        found += [(field, field.among(analyses[-1])) for field in self._spans]
        return self._record.filled(found)


_MOST_FORMS = 256
_forms: dict[type, Form] = {}


def form_of(cls: type) -> Form:
    if (form := _forms.get(cls)) is None:
        if len(_forms) >= _MOST_FORMS:
            _forms.clear()
        form = _forms[cls] = Form(cls)
    return form


async def aform_of(cls: type) -> Form:
    known = _forms.get(cls)
    return await asyncio.to_thread(form_of, cls) if known is None else known
