"""The decorators that make a verb callable both as `verb(x, ...)` and as `x >> verb(...)`."""

import functools
import inspect
import operator
from collections.abc import Callable
from typing import Any, NoReturn, cast

from tidymod.core.errors import UsageError, suggest_closest_match
from tidymod.core.validation import get_signature
from tidymod.data.polars_interop import convert_polars_arguments, from_polars
from tidymod.dsl.argument_types import (
    accepts_arguments,
    describe_argument,
    get_conversion_hint,
    is_named_object,
)
from tidymod.dsl.siuba_adapter import _, is_symbolic

ReadinessPredicate = Callable[[tuple[Any, ...], dict[str, Any]], bool]


class PendingCall:
    """One or more verb calls without their input, which `>>` supplies."""

    __array_ufunc__ = None
    __pandas_priority__ = 5000

    def __init__(self, stages: tuple[Callable[[Any], Any], ...], text: str, input_description: str) -> None:
        self._stages, self._text, self._input_description = stages, text, input_description

    def __rrshift__(self, input_value: Any) -> Any:
        if is_symbolic(input_value):
            return PendingCall((), "...", self._input_description) >> input_value >> self
        for stage in self._stages:
            input_value = stage(input_value)
        return input_value

    def __rshift__(self, next_call: Any) -> PendingCall:
        text = next_call._text if isinstance(next_call, PendingCall) else "..."
        return self._append_stage(operator.rshift, next_call, f" >> {text}")

    def __radd__(self, left: object) -> NoReturn:
        raise UsageError(
            f"{self._text} follows `+` or `|`, but verbs are joined with `>>`: x >> {self._text}. "
            "Only the layers of a plot are added with `+`."
        )

    __ror__ = __radd__

    def __add__(self, layer: Any) -> PendingCall:
        if isinstance(layer, PendingCall):
            layer.__radd__(self)
        return self._append_stage(operator.add, layer, " + ...")

    def _append_stage(self, operation: Callable[[Any, Any], Any], operand: Any, text: str) -> PendingCall:
        stage = functools.partial(_apply_right_operand, operation, operand)
        return PendingCall((*self._stages, stage), self._text + text, self._input_description)

    def __reduce__(self) -> tuple[Any, ...]:
        return PendingCall, (self._stages, self._text, self._input_description)

    def __repr__(self) -> str:
        return f"<pending {self._text}: it runs when {self._input_description} is piped into it>"

    def _raise_pending_error(self, *args: object, **kwargs: object) -> NoReturn:
        raise _PendingCallError(
            f"{self._text} has not run: it is waiting for {self._input_description}. Pass that as the first "
            "argument or pipe it in with >>. To use the result of a pipe, bracket it: (x >> verb()).name"
        )

    __getattr__ = __getitem__ = __iter__ = __len__ = __bool__ = __float__ = __call__ = _raise_pending_error


class _PendingCallError(UsageError, AttributeError):
    """Also an AttributeError, so that `hasattr` probes by pickle and notebooks fail quietly."""


def _apply_right_operand(operation: Callable[[Any, Any], Any], right: Any, left: Any) -> Any:
    return operation(left, right)


class _VerbDispatcher:
    """A verb's function and input types, which determine whether a call runs immediately or is pending."""

    def __init__(
        self, function: Callable[..., Any], input_types: tuple[type, ...], ready: ReadinessPredicate | None
    ):
        self.function, self.input_types, self.ready = function, input_types, ready
        self.name = function.__name__
        self.methods: dict[type, _VerbDispatcher] = {}  # a generic's implementations, by input type

    @functools.cached_property
    def signature(self) -> inspect.Signature:
        return get_signature(self.function)

    @functools.cached_property
    def input_keyword(self) -> str | None:
        first = next(iter(self.signature.parameters.values()))
        return first.name if first.kind is first.POSITIONAL_OR_KEYWORD else None

    @property
    def input_description(self) -> str:
        nouns = dict.fromkeys(
            getattr(input_type, "noun", f"a {input_type.__name__}") for input_type in self.input_types
        )
        return " or ".join(noun for noun in nouns if "GroupBy" not in noun) or "its input"

    def has_input(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        if self.ready is not None:
            return self.ready(args, kwargs)
        return isinstance(args[0] if args else kwargs.get(self.input_keyword or ""), self.input_types)

    def call_function(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        try:
            return self.function(*args, **kwargs)
        except TypeError:
            self.check_arguments(args, kwargs)
            raise

    def check_arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        parameters = self.signature.parameters
        try:
            self.signature.bind(*args, **kwargs)
        except TypeError as error:
            # With `**options`, a misspelt keyword such as `newdata` shows only as a missing argument.
            takes_options = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
            spellings = {name.replace("_", "") for name in parameters}
            for name in kwargs:
                if name not in parameters and (not takes_options or name.lower() in spellings):
                    hint = suggest_closest_match(name, parameters)
                    raise UsageError(f"{self.name}() has no argument `{name}`. {hint}") from None
            raise UsageError(f"{self.name}(): {error}.") from None

    def describe_invalid_input(self, actual: Any) -> str:
        if isinstance(actual, PendingCall):
            return f"{self.name}() needs {self.input_description}, but was given {actual!r}."
        hint = get_conversion_hint(actual, self.input_types)
        return (
            f"{self.name}() needs {self.input_description}, not {describe_argument(actual)}. {hint}".rstrip()
        )

    def accepts_pending(self, args: tuple[Any, ...]) -> bool:
        """Whether the positional `args` are valid once `>>` has inserted an input before them."""
        if self.ready is not None and isinstance(args[0], self.input_types):
            return True  # as in left_join(frame), where both arguments have the input's type
        is_user_defined = not self.function.__module__.startswith("tidymod.")
        if self.methods:
            methods = self.methods.values()
            return accepts_arguments(self.signature, args, True) and any(
                method.accepts_pending(args) for method in methods
            )
        return accepts_arguments(self.signature, args, is_user_defined)

    def check_pending(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """Raise unless a call without its input is a valid pending call."""
        if self.input_keyword in kwargs and not args and self.ready is None:
            raise UsageError(self.describe_invalid_input(kwargs[self.input_keyword]))
        is_misordered = any(
            is_named_object(value) and isinstance(value, self.input_types) for value in args[1:]
        )
        if is_misordered and self.ready is None:
            raise UsageError(
                f"{self.name}() takes {self.input_description} as its first argument. Reorder the arguments."
            )
        if args and not self.accepts_pending(args) and not is_symbolic(args[0]):
            raise UsageError(self.describe_invalid_input(args[0]) + self._describe_pending_form(args[0]))
        self.check_arguments((None, *args), kwargs)

    def _describe_pending_form(self, value: Any) -> str:
        """Return a hint for a scalar `value`, which is more often an invalid option than an input."""
        _subject, *parameters = self.signature.parameters.values()
        if not (parameters and isinstance(value, str | int | float)) or self.methods:
            return ""
        if parameters[0].kind is not inspect.Parameter.POSITIONAL_OR_KEYWORD:
            return " In a pipe, give its options by keyword."
        return f" In a pipe, the first argument is `{parameters[0].name}`; check its type."


def _has_placeholder(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    return any(value is _ for value in (*args, *kwargs.values()))


def _run_pending_call(
    pipeable_function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], input_value: Any
) -> Any:
    dispatcher: _VerbDispatcher = pipeable_function.pipe_rules
    input_value = from_polars(input_value)
    if _has_placeholder(args, kwargs):
        args = tuple(input_value if value is _ else value for value in args)
        kwargs = {name: input_value if value is _ else value for name, value in kwargs.items()}
    else:
        args = (input_value, *args)
    # A verb with its own `ready` predicate reports the missing arguments of a piped call itself.
    if not (dispatcher.has_input(args, kwargs) or (args and isinstance(args[0], dispatcher.input_types))):
        message = dispatcher.describe_invalid_input(args[0] if args else input_value)
        if len(args) > 2:
            message += " If `_` was overwritten, as by `for _ in ...`, run `from tidymod import _` again."
        raise UsageError(message)
    return dispatcher.call_function(args, kwargs)


def verb[F: Callable[..., Any]](
    *input_types: type, ready: ReadinessPredicate | None = None
) -> Callable[[F], F]:
    """Make a function pipeable. It runs immediately if its first argument is an instance of `input_types`.

    `ready(args, kwargs)` replaces that test if the first argument's type is not sufficient.
    A class may define its name in messages with a `noun` attribute, such as "a recipe".
    """

    def decorate_function(function: F) -> F:
        dispatcher = _VerbDispatcher(function, input_types, ready)

        @functools.wraps(function)
        def pipeable_function(*args: Any, **kwargs: Any) -> Any:
            args, kwargs = convert_polars_arguments(args, kwargs)
            if not _has_placeholder(args, kwargs):
                if dispatcher.has_input(args, kwargs):
                    return dispatcher.call_function(args, kwargs)
                dispatcher.check_pending(args, kwargs)
            stage = functools.partial(_run_pending_call, pipeable_function, args, kwargs)
            return PendingCall(
                (stage,),
                f"{dispatcher.name}({'...' if args or kwargs else ''})",
                dispatcher.input_description,
            )

        vars(pipeable_function)["pipe_rules"] = dispatcher
        return cast(F, pipeable_function)

    return decorate_function


def generic[F: Callable[..., Any]](declaration: F) -> F:
    """Declare a verb that dispatches on the type of its input. Register each type with `implements`."""
    methods: dict[type, _VerbDispatcher] = {}

    @functools.wraps(declaration)
    def dispatch_call(*args: Any, **kwargs: Any) -> Any:
        if not args:
            args = (kwargs.pop(vars(pipeable_function)["pipe_rules"].input_keyword),)
        return next(
            methods[input_type] for input_type in type(args[0]).__mro__ if input_type in methods
        ).call_function(args, kwargs)

    pipeable_function = verb()(dispatch_call)
    vars(pipeable_function)["pipe_rules"].methods = methods
    return cast(F, pipeable_function)


def implements[F: Callable[..., Any]](
    generic_verb: Callable[..., Any], *input_types: type
) -> Callable[[F], F]:
    """Register the decorated function as the implementation of `generic_verb` for `input_types`."""

    def register_method(function: F) -> F:
        method = _VerbDispatcher(function, input_types, None)
        method.name = generic_verb.__name__
        vars(generic_verb)["pipe_rules"].methods.update(dict.fromkeys(input_types, method))
        vars(generic_verb)["pipe_rules"].input_types += input_types
        return function

    return register_method
