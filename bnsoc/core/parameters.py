"""Parameters are declared once, as frozen models that serve the library, the files, the errors and the schemas."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache
from numbers import Real
from typing import Annotated, Any, Literal, Self, TypeVar, get_args, get_origin

from annotated_types import Ge, Gt, Le
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetPydanticSchema,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import ErrorDetails, core_schema

from bnsoc.core.errors import BnsocError, Place, Problem, TooLargeError, at, at_lazily
from bnsoc.core.located import FrozenDict, Located, LocatedDict, detached, dotted, locate
from bnsoc.core.names import advice, as_name, brief, find, fold, listing, match
from bnsoc.core.numbers import as_count, as_number

FORMAT = 1
Scalar = str | Real
T = TypeVar("T")
P = TypeVar("P", bound="Parameters")

_nested: ContextVar[bool] = ContextVar("nested", default=False)


class _Carried(ValueError):
    """Takes problems through pydantic, which goes on validating only after a ValueError."""

    def __init__(self, error: BnsocError) -> None:
        self.problems = error.problems


def checked(convert: Callable[[Any], T]) -> Callable[[Any], T]:
    """Make a validator of a function that raises BnsocError."""

    def validate(value: Any) -> T:
        try:
            return convert(value)
        except TooLargeError:
            raise
        except BnsocError as error:
            raise _Carried(error) from None

    return validate


class Parameters(BaseModel):
    """An immutable set of named values. Bad values raise BnsocError, with the file and line where there is one."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        arbitrary_types_allowed=True,
        defer_build=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )

    @classmethod
    def expand(cls, written: Any) -> Any:
        """Turn a short way of writing these parameters into the mapping that it stands for.

        Args:
            written: What was given for them.
        """
        return written

    def validate_together(self) -> None:
        """Raise BnsocError where values that are each valid do not go together."""

    @property
    def written(self) -> Mapping[str, Any]:
        """The values as they were given, with their places."""
        return self.__dict__.get("_written", {})

    def place(self, *keys: Any) -> Place | None:
        """The file and line where a key was written, if it was in a file.

        Args:
            *keys: A key, and the keys below it.
        """
        return locate(self.written, *keys)

    def about(self, *keys: Any) -> AbstractContextManager[None]:
        """Errors raised inside name this key and its line.

        Args:
            *keys: A key, and the keys below it.
        """
        return at_lazily(lambda: (self.place(*keys), _prefix(self.written, keys)))

    def error(self, key: str, message: str) -> BnsocError:
        """An error to raise, which names a key and its line.

        Args:
            key: The field at fault.
            message: What is wrong, and how to mend it.
        """
        return BnsocError(_prefix(self.written, [key]) + message, self.place(key))

    def replace(self, **changes: Any) -> Self:
        """A copy with some values changed, checked as a new one is.

        Args:
            **changes: Fields, with their new values.
        """
        return type(self)(**{**{name: getattr(self, name) for name in self.model_fields_set}, **changes})

    @model_validator(mode="wrap")
    @classmethod
    def _validate(cls, data: Any, handler: Callable[[Any], Self]) -> Self:
        return _validated(cls, data, handler)


def _validated(model: type[P], data: Any, handler: Callable[[Any], P]) -> P:
    """Outside the class, so that a plugin's subclass, which is pickled by value, does not take `_nested` along."""
    if isinstance(data, model):
        return data
    nested = _nested.get()
    token = _nested.set(True)
    try:
        try:
            data = model.expand(data if nested else detached(data))
            parameters = handler(_tidy(model, data) if isinstance(data, Mapping) else data)
        except ValidationError as error:
            raise BnsocError(found for fault in error.errors() for found in _explain(model, data, fault)) from None
        held = parameters.__dict__
        held.update({name: FrozenDict(value) for name, value in held.items() if type(value) is dict}, _written=data)
        _nested.set(False)
        parameters.validate_together()
        return parameters
    except BnsocError as error:
        if nested and not isinstance(error, TooLargeError):
            raise _Carried(error) from None
        raise
    finally:
        _nested.reset(token)


def _prefix(data: Any, keys: Any) -> str:
    path = dotted([data.path if isinstance(data, Located) else "", *keys])
    return f"{path}: " if path else ""


@cache
def _keywords(model: type[Parameters]) -> frozenset[str]:
    return frozenset(name for name, field in model.model_fields.items() if get_origin(field.annotation) is Literal)


def _tidy(model: type[Parameters], data: Mapping[Any, Any]) -> dict[Any, Any]:
    """Keys and keywords count in any letter case, and a key left empty counts as absent."""
    fields, tidied = model.model_fields, {}
    for written, value in data.items():
        key = find(written, fields) or str(written)
        if key in tidied:
            raise BnsocError(_prefix(data, [key]) + "is given twice", locate(data, written))
        if key in fields and value is None and not fields[key].is_required():
            continue
        tidied[key] = fold(value) if key in _keywords(model) and isinstance(value, str) else value
    return tidied


def _explain(model: type[Parameters], data: Any, fault: ErrorDetails) -> Iterator[Problem]:
    keys = [key for key in fault["loc"] if key != "[key]"]
    place, prefix = locate(data, *keys), _prefix(data, keys)
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, _Carried):
        yield from (found if found.place else Problem(prefix + found.message, place) for found in cause.problems)
        return
    if fault["type"] == "extra_forbidden":
        message = "unknown key" + advice(keys[-1], model.model_fields)
    elif fault["type"] == "missing" or fault["input"] is None:
        message = "a value is needed"
    elif fault["type"] in ("model_type", "dict_type"):
        message = f"expected `key: value` entries, not {brief(fault['input'])}"
    elif fault["type"] in ("tuple_type", "list_type"):
        message = f"expected a list such as [a, b], not {brief(fault['input'])}"
    elif fault["type"] == "too_short":
        message = "must not be empty"
    else:
        message = re.sub(r"^(Input|Value error,) ", "", fault["msg"]).replace("should", "must")
        message += f", not {brief(fault['input'])}"
    yield Problem(prefix + message, place)


def as_list(value: Any) -> Any:
    """One value stands for a list of it."""
    return [value] if isinstance(value, Scalar | Mapping | BaseModel) else value


def _distinct(names: Any) -> tuple[str, ...]:
    names = as_list(names)
    if not hasattr(names, "__iter__"):
        raise BnsocError(f"expected a list of names, not {brief(names)}")
    cleaned = tuple(as_name(name) for name in names)
    if len(set(cleaned)) < len(cleaned):
        raise BnsocError(f"{next(name for name in cleaned if cleaned.count(name) > 1)!r} is listed twice")
    return cleaned


def _format(value: Any) -> int:
    version = as_count(value)
    if version > FORMAT:
        raise BnsocError(f"this file is in format {version} and this bnsoc reads format {FORMAT}: upgrade bnsoc")
    if version < 1:
        raise BnsocError(f"formats start at 1, not {version}")
    return version


def require_known_format(document: Any) -> None:
    """A newer file gets that one message, and none about keys that this version does not know."""
    if isinstance(document, Mapping) and document.get("format") is not None:
        with at(locate(document, "format"), "format: "):
            _format(document["format"])


def kind_of(model: type) -> str:
    field = getattr(model, "model_fields", {}).get("kind")
    return str(field.default) if field else re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", model.__name__).lower()


def build_kind(data: Any, choose: Callable[[Any], type[Parameters]]) -> Parameters:
    """Validate a mapping as the model that its `kind` names. A bare word stands for {kind: word}."""
    data = {"kind": data} if isinstance(data, str) else data
    if not isinstance(data, Mapping):
        raise BnsocError(f"expected `kind` and its parameters, not {brief(data)}")
    key = find("kind", [key for key in data if isinstance(key, str)])
    if key is None:
        raise BnsocError("`kind` is needed")
    kind = data[key]
    with at(locate(data, key), _prefix(data, ["kind"]) if isinstance(data, Located) else ""):
        model: type[Parameters] = kind if isinstance(kind, type) else choose(kind)
    rest = LocatedDict(locate(data), getattr(data, "path", ""))
    for name, value in data.items():
        if name != key:
            rest.put(name, value, locate(data, name))
    return model.model_validate(rest)


def by_kind(union: Any, what: str, also: Callable[[Any], bool] = lambda value: False) -> GetPydanticSchema:
    """Validate one of a union of models by its `kind`. Objects for which `also` holds pass as they are."""
    models = {kind_of(model): model for model in get_args(union)}

    def build(value: Any) -> Any:
        if isinstance(value, union) or also(value):
            return value
        if type(value).__module__.startswith("networkx"):
            raise BnsocError("pass a networkx graph through `bnsoc.graphs.from_networkx`")
        if what == "graph" and type(value).__name__ == "DataFrame":
            raise BnsocError("pass an edge list through `bnsoc.graphs.from_networkx(nx.from_pandas_edgelist(frame))`")
        if isinstance(value, Mapping) and find("kind", list(map(str, value))) is None:
            raise BnsocError(f"`kind` is needed: one of {listing(models)}")
        return build_kind(value, lambda kind: models[match(kind, models, f"a kind of {what}")])

    return GetPydanticSchema(
        lambda _, handler: core_schema.no_info_plain_validator_function(
            checked(build), json_schema_input_schema=handler.generate_schema(union)
        )
    )


def plain(convert: Callable[[Any], Any], written_as: Any = Any) -> PlainValidator:
    return PlainValidator(checked(convert), json_schema_input_type=written_as)


_NUMBER = WithJsonSchema({"type": ["number", "string"]})
_as_number, _as_count = BeforeValidator(checked(as_number)), BeforeValidator(checked(as_count))

Name = Annotated[str, plain(as_name, str | float | bool)]
Names = Annotated[tuple[str, ...], plain(_distinct, list[str | float | bool | None] | str | float | bool)]
Format = Annotated[int, plain(_format, Literal[1])]
Number = Annotated[float, _as_number, _NUMBER]
# Not `Field`, which in pydantic 2.10 would carry one key's default over to others of the same type.
Positive = Annotated[float, Gt(0), _as_number, _NUMBER]
NonNegative = Annotated[float, Ge(0), _as_number, _NUMBER]
Probability = Annotated[float, Ge(0), Le(1), _as_number, _NUMBER]
Count = Annotated[int, Ge(0), _as_count, _NUMBER]
PositiveCount = Annotated[int, Ge(1), _as_count, _NUMBER]
