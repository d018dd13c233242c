"""The catalogue: a call of everything public, as source over the names in `support.scenes`.

Each line is one call. Statements may come before its last expression, which gives the result.
"""

OPERATORS = "+ - * / // % ** << >> & | ^".split()
COMPARISONS = "< <= == != > >=".split()
REDUCTIONS = "count nunique sum mean var std min max median quantile".split()


def lines(text, *choices):
    """The lines of `text`; with choices, once for each, which stands in for `@`."""
    found = [line for line in map(str.strip, text.splitlines()) if line]
    return [line.replace("@", choice) for choice in choices or ["@"] for line in found]


MAKING = lines("""
    ta.Column(numbers)
    ta.column(words)
    ta.Column([1, 2.5, None, True])
    ta.Column(iter(numbers), dt.int16)
    ta.Column([None, None])
    ta.Column([b"a", None, b"\\xff" * 70])
    ta.Column(nested)
    ta.Column(records)
    ta.Column([{"a": 1}, {"b": 2, "c": None}, None], dt.Map(dt.string, dt.int64))
    ta.Column(moments)
    ta.Column([Decimal("1.25"), None, Decimal("-1e3")])
    ta.Column([time(1, 2, 3), None])
    ta.Column(array)
    ta.Column(array, copy=False)
    ta.Column(np.array(["a", "é"]))
    ta.Column(i, dt.float32)
    ta.DataFrame({"a": numbers, "b": words}, index=numbers)
    ta.dataframe(records)
    ta.DataFrame([(1, "a"), (2, None)], columns=["a", "b"])
    ta.DataFrame(matrix, columns=["a", "b"])
    ta.DataFrame(list(df.head(3)))
    ta.DataFrame(df, columns=["s", "i"])
    dt.List(dt.int8).item, dt.Duration("ms").unit, dt.Carried("ttu").format
    t = dt.Map(dt.string, dt.int8); t.key, t.value, repr(t)
    t = dt.Timestamp("ms", "Asia/Tokyo"); t.unit, t.tz, hash(t) == hash(t), t != dt.date
    t = dt.Struct([dt.Field("a", dt.date)]); t.fields[0].name, t.fields[0].dtype, t == df.dtype
    pickle.loads(pickle.dumps(df.dtype))
    ta.set_num_threads(ta.get_num_threads())
""")

ACCESS = lines(
    """
    @.shape, len(@), @.dtype, @.null_count, @.device
    @.to_pylist()
    list(@)
    @[3], @[-1]
    @[2:9], @[::-3]
    @[b]
    @.take([5, 0, 5])
    @.take(k)
    @.head(), @.tail(2)
    @.to("cpu")
    repr(@), @._repr_html_()
    copy.copy(@), copy.deepcopy(@)
    pickle.loads(pickle.dumps(@, 5))
    @.append(@)
    @.drop_null()
    @.is_null()
    @.sample(5, seed=1), @.sample(frac=1.5, replace=True, seed=1)
    @.shuffle(seed=2)
    @.random_split([0.5, 0.5], seed=3)
    ta.concat([@, @[3:]])
    ta.unbatch(@.batch(16))
    @.transform(lambda whole: whole)
    """,
    "df",
    "s",
) + lines("""
    df.columns, df.dtypes, df.index, "i" in df, "absent" in df
    df.to_pydict()
    df["s"], df[["t", "i"]]
    df.loc["row 3"], df.loc[["row 4", "row 1"]]
    df.set_index("k"), df.reset_index(), df.reset_index(drop=True)
    c = df.copy(); c["new"] = "text"; c["i"] = x; del c["s"]; c
    c = wide.copy(); c["new"] = 1; del c["c3"]; c["c29"], "c3" in c, "new" in c
    c = ta.DataFrame(wide.to_pydict()); "".join(["c", "7"]) in c, c[0].get("c28")
    row["s"], row.items_, row[0], row[1:3], row.get("absent", 1), "i" in row, len(row)
    row.keys(), row.values(), row.items(), list(row), repr(row)
    hash(nums[1]) == hash(nums[1])
    pickle.loads(pickle.dumps(row))
""")
ACCESS += lines("nums[1] @ nums[2]", *COMPARISONS)

EXCHANGE = lines("""
    df.to_arrow(), items.to_arrow()
    pa.table(df), pa.array(s), pa.chunked_array(s), pa.schema(df), pa.field(s)
    [len(each.__arrow_c_array__()) for each in (df, s)]
    ta.from_arrow(table)
    ta.from_arrow(pa.concat_tables([table, table]))
    ta.from_arrow(pa.array(words).dictionary_encode())
    ta.from_arrow(pa.array(words, pa.string_view()))
    df.to_pandas(), s.to_pandas()
    ta.from_pandas(flat.to_pandas()), ta.from_pandas(s.to_pandas())
    nums.to_numpy(fill=0), i.to_numpy(fill=0), k.to_numpy(), s.to_numpy(fill="")
    np.asarray(k), np.asarray(df[["k", "y"]])
    np.from_dlpack(k), np.from_dlpack(df[["k", "y"]])
    np.sqrt(y), np.add(i, 1), np.arange(len(k)) + k
    ta.apply(k.to_pandas(), lambda v: v + 1)
    ta.apply(longer.to_pandas(), lambda r: opaque(r["s"]))
    ta.apply(longer.to_pandas(), lambda r: opaque(r["y"]) if r["k"] == 3 else r["y"] * 2)
    ta.apply(longer.to_pandas(), lambda r: r["s"].upper() if isinstance(r["s"], str) else None)
    ta.apply(pd.DataFrame({"v": mixed}), lambda r: len(r.v) if isinstance(r.v, list) else r.v)
""")

FILES = lines("""
    flat.to_csv()
    ta.read_csv(io.StringIO(csv_text))
    flat.to_csv(path(".csv")); ta.read_csv(path(".csv"))
    df.to_ipc(path(".arrow")); ta.read_ipc(path(".arrow"))
    df.to_parquet(path(".parquet")); ta.read_parquet(path(".parquet"))
""")

ROW_FUNCTIONS = lines(
    """
    df.map(lambda r: r.k * factor + r["y"], compile=@)
    df.map(lambda a, b: a / 2 + b, columns=["i", "x"], na_action="ignore", compile=@)
    df.map(lambda r: (r.k, r.s, [r.y] * (r.k % 3)), compile=@)
    df.map(lambda r: {"n": len(r.items_ or []), "a": r.point and r.point["a"]}, compile=@)
    df.map(lambda r: r.s and r.s + r.s[:3] + str(len(r.s)), compile=@)
    df.filter(lambda r: r.i is not None and r.i > 2, compile=@)
    df.flatmap(lambda r: range(r.k % 3), compile=@)
    k.map(lambda v: v * 2**62 * 4 % 7 if v == 3 else v, compile=@)
    k.map(lambda v: v + 1, dtype=dt.float32, compile=@)
    k.map(annotated, compile=@)
    k.map(collatz, compile=@)
    k.map(partial(scaled, by=3), compile=@)
    k.map(settings.shift, compile=@)
    k.map(lambda v: sorted({v, 3, v % 2}), compile=@)
    k.map(lambda v: numbers[v], compile=@)
    k.filter(lambda v: v in members, compile=@)
    y.map(lambda v: math.hypot(v, 2) + np.tanh(v) + math.log(v), compile=@)
    s.map(lookup, compile=@)
    s.map(lambda v: long_lookup.get(v, "none"), compile=@)
    s.map(lambda v: f"{v.upper():>9}|{len(v):03}", na_action="ignore", compile=@)
    s.map(lambda v: re.sub(r"(\\w)a", r"<\\1>", v), na_action="ignore", compile=@)
    s.flatmap(str.split, na_action="ignore", compile=@)
    items.map(lambda v: [2 * n for n in v if n], na_action="ignore", compile=@)
    t.map(lambda v: (v + timedelta(days=1)).strftime("%F %R"), na_action="ignore", compile=@)
    d.map(lambda v: v.replace(day=1), na_action="ignore", compile=@)
    items.list.map(lambda v: v + 1, na_action="ignore", compile=@)
    items.list.filter(lambda v: v, compile=@)
    """,
    '"always"',
    '"never"',
) + lines("""
    k.map(lambda v: opaque(v) if v == 3 else v)
    k.map(lambda v: opaque(0.5) if v == 3 else v)
    k.map(lambda v: opaque("late") if v == 3 else "x" * v)
    k.map(lambda v: opaque([1, 2]) if v == 3 else [v])
    df.map(lambda r: (opaque(r.s), r.k) if r.k == 3 else ("", 0))
    df.map(lambda r: opaque(r.items_) == r.items_ == r.items_)
    df.apply(lambda r: r.k + 1, axis=1)
    df.reduce(lambda total, r: total + r.k, 0), k.reduce(max)
    e = k.explain(lambda v: opaque(v) if v == 3 else v); e.compiled, e.handed_back, repr(e)
    e = df.explain(lambda r: r.k / 2); e.interpreted_lines, e._repr_html_()
""")

OPERATIONS = [
    *lines("i @ (k % 3 + 1), 2 @ (k % 3 + 1)", *OPERATORS),
    *lines("e = me['k'] % 3 + 1; df.select(a=me['i'] @ e, b=2 @ e)", *OPERATORS),
    *lines("i @ x, s @ 'pear', df.where(me['i'] @ 2)", *COMPARISONS),
    *lines(
        "x.@, nums.@, df.select(a=me['x'].@)",
        *"abs() ceil() floor() round(1) log() clip(0,2) fill_null(0) cast(dt.string)".split(),
    ),
    *lines(
        "x.@, df.groupby('k')['x'].@",
        *"""shift() diff() ffill() bfill() cumsum() cummin() cummax() rank() rolling(2).sum()
        rolling(2).mean() rolling(3).var() rolling(3).std() rolling(2).min() rolling(2).max()
        """.split(),
    ),
    *lines("""
    df.groupby("s").cumcount(), repr(i.rolling(2)), functional.one_hot(b, prefix="b")
    -i, +i, abs(i), ~b, divmod(i, 3), divmod(7, k + 1)
    e = me["k"] + 1; df.select(a=-e, b=+e, c=abs(e), d=~e, e=divmod(e, 3)[0], f=divmod(7, e)[1])
    t - t, d < date(2024, 1, 9), b & (i > 1)
    i.cumsum(), nums.cumsum()
    k.cast(dt.string).cast(dt.int8), d.cast(dt.Timestamp("s")), items.cast(dt.List(dt.float64))
    s.fill_null("none"), items.fill_null([1])
    ta.if_else(b, s, "no"), df.assign(c=ta.if_else(me["b"], me["i"] // 2, me["x"]))
    df.assign(c=kept_expression, d=1, e=s)
    df.select("i", c=me["s"].str.upper(), d=me["items_"].list[0], e=me["t"].dt.year)
    df.select(a=np.sqrt(me["y"]), b=me["y"] - me["y"].mean(), c=me["s"].is_null(), d=me["k"][:])
    df.assign(c=ta.rowwise(lambda r: r.k + 1))
    repr(me["a"] + 1), repr(pickle.loads(pickle.dumps(me["a"] + 1)))
    df.drop(["i"]), df.rename({"i": "j"}), df.reorder(df.columns[::-1])
    df.explode("items_"), items.explode()
    ta.concat([nums, nums.rename(str.upper)], axis=1)
    ta.concat([df[["i", "s"]], df[["x"]].rename({"x": "i"})], join="outer")
    """),
]

ACCESSORS = [
    *lines(
        "s.str.@",
        *"""isalnum() isalpha() isascii() isdecimal() isdigit() islower() isnumeric() isspace()
        istitle() isupper() capitalize() casefold() lower() swapcase() title() upper() length()
        len() get(1) slice(1,4) startswith('p') endswith('r') find('a') rfind('a') strip() lstrip()
        rstrip('r') removeprefix('p') removesuffix('r') zfill(6) ljust(6) rjust(6) center(7) split()
        rsplit('a',n=1) contains('p.a') match('p+') fullmatch('[a-z]+') count('[aé]')
        findall('a.') extract('p(.)') replace('a+','-')""".split(),
    ),
    *lines("items.list.@", *"length() len() get(0) slice(1) contains(2)".split()),
    *lines(
        "t.dt.@",
        *"""year quarter month day day_of_week day_of_year weekday dayofweek dayofyear date hour
        isocalendar() strftime('%F') minute second microsecond floor('h')""".split(),
    ),
    *lines("span.dt.@", *"days seconds microseconds total_seconds()".split()),
    *lines("""
    s.str[1:], items.list[-1]
    s.str.split().list.join("+")
    items.list.vmap(lambda values: values * 2)
    """),
]

RELATIONS = [
    *lines("i.@(), x.@(), nums.@(), nums.groupby('k').@()", *REDUCTIONS),
    *lines("b.@(), df[['b']].@(), df[['k', 'b']].groupby('k').@()", "any", "all"),
    *lines("df.groupby('s').@()", "first", "last", "list", "size"),
    *lines("""
    s.min(), t.max(), s.nunique()
    x.describe(), df.describe()
    s.unique(), s.value_counts(), df.value_counts(["k", "b"])
    s.drop_duplicates(), df.drop_duplicates(["k", "b"], keep="last")
    s.isin(words), i.isin(k)
    s.sort(), x.sort(ascending=False)
    df.sort(["s", "x"], ascending=[False, True])
    df.groupby(["s", "t"], sort=True, drop_null=True).agg(a=("x", "std"), b=("s", "max"))
    grouped.agg(a=("x", "median"), b=("s", "nunique"))
    grouped.transform("x", "mean"), grouped["i"].sum()
    list(df.groupby("b")), len(grouped), repr(grouped)
    pickle.loads(pickle.dumps(grouped)).size()
    """),
    *lines("df.join(other, 'i', how='@')", "inner", "left", "outer", "semi", "anti"),
    "df.join(other, ['s', 'i'])",
]

STREAMS = [
    *lines(
        "ta.stream(flat, batch_size=32).@.collect()",
        "filter(lambda r: r.k > 2).where(me['y'] > 1).assign(c=me['k'] + 1).select('c', 's')",
        "drop(['s']).fill_null({'i': 0}).drop_null().map_batches(lambda part: part[1:])",
        "join(other, 'i').shuffle(16, seed=1).batch(25)",
    ),
    *lines("ta.stream(df[['k', 'x']], batch_size=32).groupby('k').@()", *REDUCTIONS),
    *lines(
        "ta.stream(df[['k', 'b']], batch_size=32).groupby('k').@()",
        *"any all first last list size".split(),
    ),
    *lines("""
    g = lazy.groupby("s"); g.agg(a=("i", "sum")), g["x"].max(), repr(g)
    lazy.columns, lazy.dtypes, repr(lazy), list(lazy), list(lazy.batches())
    pa.table(lazy)
    lazy.to_parquet(path(".parquet")); ta.stream(path(".parquet")).collect()
    """),
]

STATISTICS = [
    *lines("ta.@(k, y), ta.@(matrix, y)", "dcor", "dcov", "bcdcor", "bcdcov"),
    *lines("""
    ta.dcor(i, x, nan_policy="omit"), ta.dcor(k.to_pylist(), array, exponent=0.5)
    ta.pdcor(k, y, matrix)
    r = ta.dcor_test(matrix, y, permutations=19, seed=1); r.statistic, r.pvalue
    ta.dcor_test(k, y, permutations=19, seed=1), ta.dcor_test(k, y, "chi2")
    m = ta.distance_matrix(matrix); ta.dcor(m, m, precomputed=True)
    nums.dcor(), nums.dcor("y", True)
    functional.bucketize(x, [0, 1.5]), functional.firstx(items, 1)
    functional.hash_bucket(s, 7), functional.hash_bucket(items, 7)
    functional.scale_to_0_1(x), functional.standardize(i)
    functional.encode(s, functional.vocabulary(s, max_size=2), unknown=-1)
    """),
]

PROFILES = lines("""
    p = profile; p.lines(), p.threads(), p.summary().sample_interval, p.report(), repr(p)
    profile.focus("collatz").lines(), profile.reduce_depth(1).lines()
    profile.save(path(".json")); prof.load(path(".json")).lines()
    pickle.loads(pickle.dumps(profile)).lines()
    prof.pause(0)
""")

TENSORS = lines("""
    k.to_tensor(), nums.to_tensor(fill=0)
    list(pytorch.Dataset(df, fields=fields, batch_size=16))
    data = pytorch.Dataset(lazy, fields={"y": "y"}, batch_size=16, shuffle=True); list(iter(data))
    data = pytorch.Dataset(df, fields={"y": "y"}, batch_size=16); data.set_epoch(1); len(data)
    batch = pytorch.to_batch(df, fields=fields); batch.to("cpu"), batch.copy(), copy.copy(batch)
    p = pytorch.to_batch(df, fields=fields)["packed"]; p.to("cpu"), p.offsets, p.values
    p = pytorch.to_batch(df, fields=fields)["present"]; p.to("cpu"), p.values, p.presence
    pytorch.Matrix(["k"]), pytorch.Padded("a", 2), pytorch.WithPresence("a")
""")

_ERRORS = {
    "TypeError": """
        ta.Column([1, "a"])
        ta.Column([[{"a": 1}], [{"a": "b"}]])
        ta.Column([{1}])
        ta.Column([1.5], dt.int8)
        ta.DataFrame({1: numbers})
        ta.DataFrame([(1, 2), (3,)], columns=["a", "b"])
        dt.List("no")
        nums == nums
        nums != nums
        bool(me["i"])
        list(me["i"])
        df[1.5]
        row[None]
        df.map(3)
        df.map(opaque, colums=["i"])
        df.copy()["new"] = opaque
        i.map(lambda v: v + 1, compile="always")
        df.map(lambda r: r.s + "!", compile="never")
        k.map(lambda v: "a" if v == 3 else v)
        k.flatmap(opaque)
        i.reduce(max)
        s - 1
        s.sum()
        df.assign(c=opaque)
        df.join(other.rename({"i": "j", "s": "i"}), "i")
        ta.concat([i, s])
        ta.from_arrow(3)
        ta.apply(pd.DataFrame({"v": mixed}), lambda r: r.v + 1)
        functional.standardize(s)
    """,
    "ValueError": """
        bool(df)
        bool(s)
        ta.DataFrame({"a": [1], "b": words})
        dt.Timestamp("s", "Nowhere/Town")
        df.copy()["new"] = [1, 2]
        df[["i", "i"]]
        i + i[1:]
        i.to_numpy()
        s.cast(dt.int64)
        s.map(int, na_action="ignore", compile="always")
        s.map(len, compile="soon")
        df.sort("i", na_position="middle")
        df.groupby("k").agg(a=("x", "mode"))
        ta.dcor(i, x)
        ta.dcor(k, y[1:])
        ta.dcor(matrix, matrix, precomputed=True)
        ta.set_num_threads(0)
        ta.read_csv(io.StringIO("a\\n1\\nx\\n"), dtype={"a": dt.int8})
        functional.bucketize(x, [2, 1])
    """,
    "KeyError": """
        df["absent"]
        wide["absent"]
        row["absent"]
        del df.copy()["absent"]
        df.loc["absent"]
        df.map(opaque, columns=["i", "absent"])
        s.map(lambda v: lookup[v], compile="always")
        df.select(a=me["absent"] + 1)
        df.groupby("absent")
        lazy.select("absent").collect()
    """,
    "IndexError": """
        df[10**6]
        s.take([0, 10**6])
        items.map(lambda v: v[1], na_action="ignore", compile="always")
    """,
    "OverflowError": """
        ta.Column([1, 2**70])
        i * 2**62
        (k + 300).cast(dt.int8)
        k.map(lambda v: v * 2**62, compile="always")
        (k + 2**62).sum()
        (k + 2**62).cumsum()
    """,
    "ZeroDivisionError": """
        i // k
        df.assign(c=me["i"] % me["k"])
        df.filter(lambda r: 1 / r.k, compile="always")
        ta.Column(1 // n for n in (1, 0))
        lazy.filter(lambda r: 1 / r.k).collect()
        ta.apply(longer.to_pandas(), lambda r: 1 // r["k"])
    """,
    "AttributeError": "row.absent",
    "CompileError": "k.map(opaque, compile='always')",
}
RAISES = {source: error for error, text in _ERRORS.items() for source in lines(text)}

SUBJECTS = {
    "making": MAKING,
    "access": ACCESS,
    "exchange": EXCHANGE,
    "files": FILES,
    "rows": ROW_FUNCTIONS,
    "operations": OPERATIONS,
    "accessors": ACCESSORS,
    "relations": RELATIONS,
    "streams": STREAMS,
    "statistics": STATISTICS,
    "profiles": PROFILES,
    "tensors": TENSORS,
    "errors": list(RAISES),
}

# Only one profiler runs at a time, and it changes how everything allocates.
ALONE = lines("""
    prof.lineprof(lambda: k.map(opaque)).result
    prof.lineprof(lambda: df.sort("s"), mode="calls", torture=True).result
    p = prof.Profiler(memory=False); p.__enter__(); p.__exit__(None, None, None); p.profile.result
""")

# For a large scene, in which these release the GIL, use the pool and map their buffers.
MAJOR = lines("""
    df.map(lambda r: r.k * factor + r["y"])
    k.map(lambda v: opaque(v) if v == 3 else v)
    s.map(lambda v: v.upper().split(), na_action="ignore")
    s.map(lookup)
    flat.filter(lambda r: r.y > 1)
    k.flatmap(lambda v: range(v % 3))
    i * x + 1
    k.cast(dt.string)
    x.cumsum()
    s.str.replace("a+", "-")
    items.list[1:]
    df[b]
    df[["x", "s", "items_", "point"]].take(k)
    ta.concat([flat, flat])
    df[["k", "full"]].explode("full")
    flat.shuffle(seed=1)
    flat.sort(["s", "y"])
    flat.groupby("k").agg(a=("x", "std"), b=("y", "median"), c=("s", "nunique"))
    flat.groupby(["s", "b"]).agg(a=("x", "sum"))
    flat.join(flat[["k", "y"]].drop_duplicates("k"), "k", how="outer")
    y.median(), x.var()
    k.isin(i)
    nums.to_numpy(fill=0)
    ta.Column(array)
    ta.from_arrow(table)
    functional.hash_bucket(s, 7), functional.bucketize(y, [1, 2])
    ta.dcor(k[:20_000], y[:20_000])
    ta.dcor_test(matrix[:300], y[:300], permutations=19, seed=1)
""")
