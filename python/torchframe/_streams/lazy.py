"""`ta.stream` and its steps, which check their arguments and run nothing."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import methodcaller
from typing import TYPE_CHECKING, Any, Literal, final

from torchframe import dtypes as dt
from torchframe._arguments import as_dtype, as_flag, as_whole, misfit
from torchframe._cached import cached_property
from torchframe._core import Column, DataFrame
from torchframe._errors import no_column
from torchframe._expressions.tree import Expression, refuse_callable
from torchframe._first_use import import_part
from torchframe._relations.keys import keys_of, listed_names
from torchframe._streams import ends, reads
from torchframe._streams.drift import FOR_SOURCES, declare
from torchframe._streams.ends import Progress
from torchframe._streams.grouping import StreamGroupBy
from torchframe._streams.plan import Plan
from torchframe._streams.sources import FrameSource, IterableSource, Source, as_frame, is_table
from torchframe._streams.steps import Batch, Conform, Each, Join, MapBatches, Select, Shuffle, Step
from torchframe._tables import concat
from torchframe._types import Data, Names

__all__ = ["Stream", "stream", "unbatch"]

_Types = Mapping[str, dt.DType] | dt.Struct | None

_SOURCES = "a path, a frame, an Arrow stream or an iterable of frames"
_FOR_FUNCTIONS = "pass dtype= to ta.rowwise() or map(), with a type that holds both"


def _as_types(dtype: _Types) -> dict[str, dt.DType]:
    if isinstance(dtype, dt.Struct):
        return dict(dtype.fields)
    if dtype is not None and not isinstance(dtype, Mapping):
        raise misfit("dtype", "a dict of names to types, or a Struct", dtype)
    return {name: as_dtype(each) for name, each in (dtype or {}).items()}


def _places(source: object) -> list[Any]:
    places = list(source) if isinstance(source, list | tuple) else [source]
    return places if all(isinstance(place, str | os.PathLike) for place in places) else []


def stream(
    source: Any, *, batch_size: int = 65536, dtype: _Types = None, **options: Any
) -> "Stream":
    """A lazy sequence of frames, of `batch_size` rows each.

    `source` is a path, a glob or a list of them; a frame; an Arrow stream; or an iterable of
    frames. `dtype` gives the types of some columns. The other options are `format=` and those of
    the files' reader.
    """
    size, types = as_whole("batch_size", batch_size, least=1), _as_types(dtype)
    steps: tuple[Step, ...] = (Batch(size, of_source=True),)
    origin: Source
    if places := _places(source):
        import_part("_streams.file_source")
        from torchframe._streams.file_source import FileSource, find_files

        paths = [path for place in places for path in find_files(place)]
        origin = FileSource(paths, size, types, options)
    elif options:
        raise TypeError(f"{next(iter(options))}= is an option for files, which this source is not")
    elif is_table(source) or isinstance(source, Mapping):
        origin = FrameSource.of(declare(as_frame(source, "source"), types), size)
    elif isinstance(source, Stream):
        return (source.map_batches(DataFrame.copy, dtype=types) if types else source).batch(size)
    elif isinstance(source, Column | bytes):
        raise misfit("source", _SOURCES, source)
    elif hasattr(source, "__arrow_c_stream__") or isinstance(source, Iterable):
        origin = IterableSource(source, types)
        steps = Conform(FOR_SOURCES, whole=True), *steps
    else:
        raise misfit("source", _SOURCES, source)
    return Stream(Plan(origin, steps), origin.names, size)


def unbatch(batches: Iterable[Data]) -> Data:
    """One frame, or column, from its batches. No batches give an empty frame."""
    if isinstance(batches, Stream):
        return batches.collect()
    if isinstance(batches, DataFrame | Column) or not isinstance(batches, Iterable):
        raise misfit("batches", "an iterable of frames or of columns", batches)
    listed = list(batches)
    return concat(listed) if listed else DataFrame()  # type: ignore[return-value]


@final
class Stream:
    """What `ta.stream` returns. A step gives a new stream; only the ends read any rows."""

    __module__ = "torchframe"

    def __init__(self, plan: Plan, names: list[str] | None, batch_size: int) -> None:
        self._plan, self._batch_size = plan, batch_size
        self._names = names  # None where only running tells

    def __repr__(self) -> str:
        return "<Stream>" if self._names is None else f"<Stream of columns {self._names}>"

    if not TYPE_CHECKING:  # or any attribute would pass
        # Not with_hints, which runs a failed property again: `columns` may have used up a source.
        def __getattribute__(self, name: str) -> Any:
            if not name.startswith("_") and name not in vars(Stream):
                import_part("_habits").raise_hint(self, name)
            return object.__getattribute__(self, name)

    @property
    def columns(self) -> list[str]:
        """The names. After `map_batches`, or from an iterable, the first batch is made to tell."""
        return self._empty().columns if self._names is None else list(self._names)

    @property
    def dtypes(self) -> dict[str, dt.DType]:
        """Each column's type, for which the first batch is made."""
        return self._empty().dtypes

    def _then(self, names: list[str] | None, *steps: Step) -> "Stream":
        return Stream(self._plan.then(*steps), names, self._batch_size)

    def _keep(self, names: Iterable[str]) -> "Stream":
        """`select`, for names that may repeat or be spelt like "*"."""
        kept = [*dict.fromkeys(names)]
        self._check_names(kept)
        return self._then(kept, Select(kept))

    @cached_property
    def _known(self) -> set[str]:
        return set(self._names or ())

    def _check_names(self, names: Iterable[str] | None) -> None:
        for name in names or ():
            if self._names is not None and name not in self._known:
                raise KeyError(no_column(name, tuple(self._names)))

    def _check_values(self, where: str, values: Iterable[object]) -> reads.Columns:
        for value in values:
            refuse_callable(where, value)
        reads.check_by_row(values)
        self._check_names(sorted(reads.of_values(values, surely=True) or ()))
        return self._widen(reads.of_values(values))

    def _widen(self, needed: reads.Columns) -> reads.Columns:
        """A function that misspells a name gets all columns, so that its error can suggest one."""
        is_misspelt = needed and self._names is not None and not needed <= self._known
        return None if is_misspelt else needed

    def _blank(self, names: Iterable[str]) -> DataFrame:
        """To try arguments on: this stream's columns, or if those are unknown, these."""
        return DataFrame(
            {name: Column([]) for name in (names if self._names is None else self._names)}
        )

    # ---- Steps ----

    def filter(
        self,
        fn: Callable[..., object],
        *,
        columns: Sequence[str] | None = None,
        na_action: Literal["ignore"] | None = None,
        compile: Literal["auto", "always", "never"] = "auto",
    ) -> "Stream":
        """The rows for which a row function gives a true value, as `DataFrame.filter`."""
        if not callable(fn):
            hint = "; for an expression, use where()" if isinstance(fn, Expression) else ""
            raise TypeError(f"filter() takes a function, not {type(fn).__name__}{hint}")
        if isinstance(columns, str):
            raise TypeError(f"columns= takes a list of names; write [{columns!r}]")
        names = None if columns is None else list(columns)
        self._check_names(names)
        call = methodcaller("filter", fn, columns=names, na_action=na_action, compile=compile)
        return self._then(
            self._names, Each(call, self._widen(reads.of_function(fn, names)), keeps_rows=False)
        )

    def where(self, *conditions: object) -> "Stream":
        """The rows in which all the expressions are true."""
        needed = self._check_values("a condition of where()", conditions)
        call = methodcaller("where", *conditions)
        return self._then(self._names, Each(call, needed, keeps_rows=False))

    def assign(self, /, **columns: object) -> "Stream":
        """With these columns added or replaced. Each may use those before it."""
        result = self._then(None if self._names is None else self._names.copy())
        run: dict[str, object] = {}
        needs: list[reads.Columns] = []
        unsettled: set[str] = set()  # of the run, those whose values decide their type
        for name, value in columns.items():
            needed = result._check_values(f"the value for column {name!r}", [value])
            if unsettled and (needed is None or not needed.isdisjoint(unsettled)):
                result, run, needs, unsettled = result._assign(run, needs), {}, [], set()
            needs.append(needed and needed.difference(run))
            run[name] = value
            if reads.calls_function([value]):
                unsettled.add(name)
            result._add_name(name)
        return result._assign(run, needs) if run else self

    def _add_name(self, name: str) -> None:
        """In place, for a stream that is still being made."""
        if self._names is not None and name not in self._known:
            self._names.append(name)
            self._known.add(name)

    def _assign(self, run: dict[str, object], needs: list[reads.Columns]) -> "Stream":
        step = Each(methodcaller("assign", **run), reads.union(*needs), frozenset(run))
        return self._then(self._names, step, *_watch(run))

    def select(self, /, *names: str, **columns: object) -> "Stream":
        """The named columns, and then new ones. "*" is every column, and "-name" leaves one out."""
        needed = self._check_values("a new column", columns.values())
        if self._names is None and "*" in names:
            step = Each(methodcaller("select", *names, **columns), None)
            return self._then(None, step, *_watch(columns))
        kept = self._blank(map(str, names)).select(*names).columns
        result = [*dict.fromkeys([*kept, *columns])]
        return self._then(result, Select(kept, columns, needed), *_watch(columns))

    def drop(self, columns: Names) -> "Stream":
        """Without this column, or these."""
        dropped = listed_names(columns, "columns")
        if self._names is None:
            return self._then(None, Each(methodcaller("drop", dropped), frozenset(dropped)))
        return self._keep(self._blank(()).drop(dropped).columns)

    def fill_null(self, value: object) -> "Stream":
        """Nulls replaced: by one value, or by a dict from name to value."""
        remedy = "give fill_null() a dict of the columns to fill"
        if not isinstance(value, Mapping):
            needed = self._check_values("the value", [value])
            step = Each(methodcaller("fill_null", value), needed)
            return self._then(self._names, step, Conform(remedy, patient=False))
        self._check_names(value)
        single = [each for each in value.values() if not isinstance(each, list)]
        needed = reads.union(frozenset(value), self._check_values("a value", single))
        step = Each(methodcaller("fill_null", dict(value)), needed)
        return self._then(self._names, step, *_watch(value))

    def drop_null(
        self, columns: Names | None = None, *, how: Literal["any", "all"] = "any"
    ) -> "Stream":
        """Without the rows where any of `columns` (by default, all) is null, or all are."""
        names = None if columns is None else listed_names(columns, "columns")
        call = methodcaller("drop_null", names, how=how)
        call(self._blank(names or ()))
        needed = None if names is None else frozenset(names)
        return self._then(self._names, Each(call, needed, keeps_rows=False))

    def map_batches(self, fn: Callable[[DataFrame], Any], *, dtype: _Types = None) -> "Stream":
        """What `fn` makes of each batch: a frame, another library's table, or a dict of columns."""
        if not callable(fn):
            raise misfit("fn", "a function", fn)
        remedy = "pass dtype= to map_batches(), with a type that holds both"
        return self._then(None, MapBatches(fn, _as_types(dtype)), Conform(remedy, whole=True))

    def join(
        self,
        other: DataFrame,
        on: Names,
        *,
        how: Literal["inner", "left", "outer", "semi", "anti"] = "inner",
        suffix: str = "_right",
        right_on: Names | None = None,
    ) -> "Stream":
        """`DataFrame.join` with a frame, as it is now."""
        if not isinstance(other, DataFrame):
            raise misfit("other", "a torchframe DataFrame; collect() a stream first", other)
        keys = listed_names(on, "on")
        right_keys = keys if right_on is None else listed_names(right_on, "right_on")
        step = Join(other.copy(), keys, right_keys, how, suffix)
        names = step.join(self._blank(keys), other[:0]).columns
        return self._then(None if self._names is None else names, step)

    def shuffle(self, buffer_rows: int, *, seed: int | None = None) -> "Stream":
        """The rows mixed in a buffer of so many. With a `seed`, in the same way each time."""
        rows = as_whole("buffer_rows", buffer_rows, least=1)
        key = None if seed is None else as_whole("seed", seed, bits=64)
        return self._then(self._names, Shuffle(rows, self._batch_size, key))

    def batch(self, n: int) -> "Stream":
        """The rows, `n` at a time; the last batch may have fewer."""
        size = as_whole("n", n, least=1)
        return Stream(self._plan.then(Batch(size)), self._names, size)

    # ---- Ends ----

    def __iter__(self) -> Iterator[DataFrame]:
        return self.batches()

    def batches(self, *, progress: Progress = False, client: Any = None) -> Iterator[DataFrame]:
        """The frames, as `for` gives them. None is empty."""
        return ends.batches(self._plan, progress, client)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The batches as an Arrow stream, in a PyCapsule."""
        return ends.export(self._plan, requested_schema)

    def collect(self, *, progress: Progress = None, client: Any = None) -> DataFrame:
        """All the rows in one frame."""
        return ends.collect(self._plan, progress, client)

    def to_parquet(
        self,
        path: "str | os.PathLike[str]",
        *,
        progress: Progress = None,
        client: Any = None,
        **options: Any,
    ) -> None:
        """Write a file, or with a `client` a directory of them. It appears only when whole."""
        ends.to_parquet(self._plan, path, options, progress, client)

    def groupby(self, by: Names, *, sort: bool = False, drop_null: bool = False) -> StreamGroupBy:
        """The groups of `DataFrame.groupby`. A reduction of them runs the stream."""
        names = listed_names(by, "by")
        keys = keys_of(self._blank(names), names, "by").columns
        rows = self.drop_null(keys) if as_flag("drop_null", drop_null) else self
        return StreamGroupBy(rows, keys, as_flag("sort", sort))

    # ---- For those who divide a stream among processes ----

    def _with(self, plan: Plan) -> "Stream":
        return Stream(plan, self._names, self._batch_size)

    @property
    def _one_shot(self) -> bool:
        return isinstance(self._plan.source, IterableSource) and self._plan.source.one_shot

    def _settled(self) -> "Stream":
        """With every type fixed, by running as far as the first batch. That uses up no source."""
        return self._with(self._plan.settled())

    def _empty(self) -> DataFrame:
        model = self._plan.settled().model
        assert model is not None
        return model.copy()

    def _partitions(self) -> list[int | None]:
        """The rows that each part gives, where that is known without running it."""
        return self._plan.parts()

    def _only(self, numbers: Sequence[int]) -> "Stream":
        """These parts, in this order. Settle the stream first."""
        return self._with(self._plan.only(numbers))

    @property
    def _sees_batches(self) -> bool:
        """Whether the rows may depend on where batches are cut."""
        return any(isinstance(step, MapBatches) for step in self._plan.steps)

    def _reseeded(self, salt: int) -> "Stream":
        """Its shuffles, even those without a seed, draw in one way for each `salt`."""
        steps = [
            replace(step, seed=step.seed or 0, salt=(salt, 1))
            if isinstance(step, Shuffle)
            else step
            for step in self._plan.steps
        ]
        return self._with(replace(self._plan, steps=tuple(steps)))

    def _with_frames(self, convert: Callable[[DataFrame], DataFrame]) -> "Stream":
        """With equal frames in place of its source and of the right sides of its joins."""
        source = self._plan.source
        if isinstance(source, FrameSource):
            source = replace(source, frame=convert(source.frame))
        steps = [
            replace(step, other=convert(step.other)) if isinstance(step, Join) else step
            for step in self._plan.steps
        ]
        return self._with(Plan(source, tuple(steps), self._plan.model))


def _watch(columns: Mapping[str, object]) -> list[Step]:
    names = [name for name, value in columns.items() if reads.calls_function([value])]
    return [Conform(_FOR_FUNCTIONS, names)] if names else []
