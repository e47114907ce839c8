"""TorchScript text: reading, Python's values, changes in place, printing and specializing."""

import pytest

from support import broken, evaluate, infer, infer_error, run
from torch_support import script

X = "%x : Float(SS(-2), 4)"
ROWS = "%n : int = aten::size(%x, 0)\n"
ZEROS = "\n%y : Tensor = aten::zeros(%s, None, None, None, None)"


@pytest.fixture
def saved(tmp_path):
    def write(text):
        (tmp_path / "graph.ir").write_bytes(text.encode())
        return tmp_path / "graph.ir"

    return write


@pytest.fixture
def written(saved, tmp_path):
    """What a command writes, after checking that shapec reads it again."""

    def write(command, text, *options):
        run(command, saved(text), "-o", tmp_path / "out.ir", *options)
        infer(tmp_path / "out.ir")
        return (tmp_path / "out.ir").read_text()

    return write


def shape_at(report, rows, name="y"):
    return [evaluate(size, {"ss2": rows}) for size in report.shape(name)]


def when_long(body):
    """Runs the body if x has more than 5 rows."""
    return f"""%long : bool = aten::gt(%n, 5)
         = prim::If(%long)
          block0():
            {body}
            -> ()
          block1():
            -> ()\n"""


def each_row(body):
    return f""" = prim::Loop(%n, True)
          block0(%i : int):
            {body}
            -> (True)\n"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%k : int = aten::floordiv(%n, 2)", 3),
        ("%k : int = aten::remainder(-3, %n)", 4),
        ("%k : int = prim::max(%n, 9)", 9),
        ("%k : int = aten::__rshift__(%n, 1)", 3),
        ("%q : int, %k : int = aten::divmod(%n, 4)", 3),
        ("%k : int = aten::__range_length(1, %n, 4)", 2),
        ("%k : int = aten::__derive_index(%n, 1, 3)", 22),
        ("%k : int = aten::__round_to_zero_floordiv(%n, 2)", 3),
        ("%m : int = aten::neg(%n)\n%k : int = prim::abs(%m)", 7),
        ("%f : float = aten::div(%n, 2)\n%k : int = aten::ceil(%f)", 4),
        ("%f : float = aten::mul(%n, 1.5)\n%k : int = aten::Int(%f)", 10),
        ("%f : float = aten::pow(%n, 2)\n%k : int = aten::Int(%f)", 49),
        ("%f : float = aten::sqrt(16)\n%k : int = aten::Int(%f)", 4),
        ("%f : float = aten::exp(2)\n%k : int = aten::floor(%f)", 7),
        ("%b : bool = aten::lt(%n, 3)\n%c : bool = aten::__not__(%b)\n%k : int = aten::Int(%c)", 1),
        ('%t : str = aten::add("a", "b")\n%b : bool = aten::eq(%t, "ab")\n'
         '%k : int = aten::Int(%b)', 1),
        ("%b : bool = prim::isinstance[types=[float, int]](%n)\n%k : int = aten::Int(%b)", 1),
        ("%b : bool = prim::isinstance[types=[int[], int]](%x)\n%k : int = aten::Int(%b)", 0),
        ("%t : (int, (float, int)) = prim::Constant[value=(3, (2.,5))]()\n"
         "%k : int = prim::TupleIndex(%t, 0)", 3),
        ("%t : Long() = prim::Constant[value={6}]()\n%k : int = aten::Int(%t)", 6),
        ("%t : Long(2) = prim::Constant[value= 4  9 [ CPULongType{2} ]]()\n"
         "%e : Tensor = aten::select(%t, 0, 1)\n%k : int = aten::Int(%e)", 9),
        ("%t : Tensor = prim::Constant[value= 4  9 [ CPULongType{1,2} ]]()\n"
         "%k : int = aten::size(%t, 1)", 2),
        ("%t : Tensor = prim::Constant[value= 4  9 [ CPULongType{x} ]]()\n"
         "%k : int = aten::size(%t, 0)", None),
        ("%t : Long() = prim::Constant[value={3e+06}]()\n%k : int = aten::Int(%t)", None),
        ("%t : Double() = prim::Constant[value={2.5}]()\n%k : int = aten::Int(%t)", 2),
        ("%t : Double() = prim::Constant[value={2.12346}]()\n%k : int = aten::Int(%t)", None),
    ],
)  # fmt: skip
def test_numbers(saved, body, expected):
    report = infer(saved(script(X, f"{ROWS}{body}\n%s = [%k]{ZEROS}")))
    assert shape_at(report, 7) == [expected]


def test_devices_compare(saved):
    body = """%d : Device = prim::device(%x)
        %kind : str = prim::type(%d)
        %e : Device = aten::device(%kind)
        %same : bool = aten::eq(%d, %e)
        %k : int = aten::Int(%same)
        %s = [%k]"""
    path = saved(script(X, body + ZEROS))
    assert infer(path, "--input", "x=[2,4]@cpu").shape("y") == [1]
    assert infer(path, "--input", "x=[2,4]@cuda:1").shape("y") != [1]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%r : int[] = aten::append(%s, 5)", [3, 7, 1, 5]),
        ("%r : int[] = aten::add_(%s, %s)\n= aten::reverse(%r)", [1, 7, 3, 1, 7, 3]),
        ("%r : int[] = aten::mul_(%s, 2)", [3, 7, 1, 3, 7, 1]),
        ("= aten::insert(%s, -1, 9)", [3, 7, 9, 1]),
        ("= aten::insert(%s, 50, 9)", [3, 7, 1, 9]),
        ("%k : int = aten::pop(%s, 0)\n%r : int[] = aten::_set_item(%s, -1, %k)", [7, 3]),
        ("= aten::remove(%s, 3)", [7, 1]),
        ("= aten::Delete(%s, 1)\n= aten::sort(%s, False)", [1, 3]),
        ("%r : int[] = aten::copy(%s)\n= aten::clear(%r)", [3, 7, 1]),
        ("%r : int[] = aten::slice(%s, None, None, -2)\n= aten::extend(%s, %r)", [3, 7, 1, 1, 3]),
        ("%r : int[] = aten::mul(2, %s)\n%k : int = aten::sum(%r)\n"
         "= aten::insert(%s, 0, %k)", [22, 3, 7, 1]),
        ("%k : int = prim::max(%s)\n= aten::insert(%s, 0, %k)", [7, 3, 7, 1]),
        ("%k : int = aten::index(%s, 1)\n= aten::insert(%s, 0, %k)", [2, 3, 7, 1]),
        ("%j : int = aten::remainder(%n, 2)\n%k : int = aten::__getitem__(%s, %j)\n"
         "= aten::insert(%s, 0, %k)", [7, 3, 7, 1]),
        ("%r = [3, 7, 1]\n%b : bool = aten::eq(%s, %r)\n%k : int = aten::Int(%b)\n"
         "= aten::insert(%s, 0, %k)", [1, 3, 7, 1]),
    ],
)  # fmt: skip
def test_lists(saved, body, expected):
    report = infer(saved(script(X, f"{ROWS}%s = [3, %n, 1]\n{body}{ZEROS}")))
    assert shape_at(report, 7) == expected


def test_an_append_in_a_branch(saved):
    body = "%l : Tensor[] = prim::ListConstruct(%x)\n"
    body += when_long("%r : Tensor[] = aten::append(%l, %x)") + "%y : Tensor = aten::stack(%l, 0)"
    report = infer(saved(script(X, ROWS + body)))
    assert (shape_at(report, 5), shape_at(report, 6)) == ([1, 5, 4], [2, 6, 4])


def test_append_in_a_loop_then_stack(saved):
    step = "%row : Tensor = aten::select(%x, 0, %i)\n%r : Tensor[] = aten::append(%l, %row)"
    body = (
        f"%l : Tensor[] = prim::ListConstruct()\n{each_row(step)}%y : Tensor = aten::stack(%l, 1)"
    )
    assert infer(saved(script(X, ROWS + body))).shape("y") == [4, "ss2"]


def test_a_list_carried_through_a_loop_is_still_itself(saved):
    body = """%l = [1]
        %out : int[] = prim::Loop(%n, True, %l)
          block0(%i : int, %in : int[]):
            %r : int[] = aten::append(%in, %i)
            -> (True, %r)
        %k : int = aten::len(%l)
        %s = [%k]"""
    assert shape_at(infer(saved(script(X, ROWS + body + ZEROS))), 50) == [51]


@pytest.mark.parametrize(
    "reach",
    [
        "%t : (int[], int) = prim::TupleConstruct(%l, 1)\n%m : int[] = prim::TupleIndex(%t, 0)",
        "%t : int[][] = prim::ListConstruct(%l)\n%m : int[] = aten::__getitem__(%t, 0)",
        '%t : Dict(str, int[]) = prim::DictConstruct("a", %l)\n'
        '%m : int[] = aten::__getitem__(%t, "a")',
        "%b : bool = aten::gt(%n, 5)\n%m : int[] = prim::If(%b)\nblock0():\n-> (%l)\nblock1():\n"
        "%o = [2]\n-> (%o)",
        '%m : int[] = prim::CallFunction(%l)',
    ],
)  # fmt: skip
def test_a_list_changed_through_another_name(saved, reach):
    body = (
        f"%l = [2]\n{reach}\n%r : int[] = aten::append(%m, 3)\n%k : int = aten::len(%l)\n%s = [%k]"
    )
    assert shape_at(infer(saved(script(X, ROWS + body + ZEROS))), 7) in ([2], [None])


def test_a_later_tuple_does_not_tie_lists_together(saved):
    body = "%l = [1]\n%s = [2]\n%r : int[] = aten::append(%l, 3)" + ZEROS
    body += "\n%t : (int[], int[]) = prim::TupleConstruct(%l, %s)"
    assert infer(saved(script(X, body, "%t"))).shape("y") == [2]


def test_dictionaries(saved):
    body = """%d : Dict(str, int) = prim::DictConstruct("a", 1, "b", %n)
         = aten::_set_item(%d, "c", 3)
        %a : int = aten::pop(%d, "a")
        %e : Dict(str, int) = prim::DictConstruct("b", %a, "z", 8)
        %z : int = aten::setdefault(%e, "z", 9)
         = aten::update(%e, %d)
        %s : int[] = aten::values(%e)
        %k : int = aten::get(%e, "q", %z)
        %count : int = aten::len(%e)
        %r : int[] = aten::append(%s, %k)
        %r2 : int[] = aten::append(%s, %count)"""
    assert shape_at(infer(saved(script(X, ROWS + body + ZEROS))), 7) == [7, 8, 3, 8, 3]
    missing = '%d : Dict(str, int) = prim::DictConstruct()\n%y : int = aten::__getitem__(%d, "a")'
    assert 'no key "a"' in infer_error(saved(script(X, missing)))


def test_a_key_added_in_a_branch_is_uncertain(saved):
    body = '%d : Dict(str, int) = prim::DictConstruct("a", 1)\n'
    body += when_long('= aten::clear(%d)\n= aten::_set_item(%d, "b", 2)')
    body += '%k : int = aten::get(%d, "a", 5)\n%s = [%k]'
    assert shape_at(infer(saved(script(X, ROWS + body + ZEROS))), 7) in ([5], [None])


def test_writing_to_a_view_forgets_the_elements(saved):
    body = """%a : Tensor = aten::arange(3, None, None, None, None)
        %last : Tensor = aten::select(%a, 0, 2)
        %before : int = aten::Int(%last)
        %part : Tensor = aten::slice(%a, 0, 1, 3, 1)
        %r : Tensor = aten::add_(%part, 5, 1)
        %after : int = aten::Int(%last)
        %s = [%before, %after]"""
    assert shape_at(infer(saved(script(X, body + ZEROS))), 1) in ([2, 7], [2, None])


def test_writing_ends_a_shared_count(saved):
    body = """%a : Tensor = aten::nonzero(%x)
        %r : Tensor = aten::relu_(%x)
        %y : Tensor = aten::nonzero(%x)"""
    report = infer(saved(script(X, body)))
    assert report.shape("a")[0] != report.shape("y")[0]


def test_a_shape_changed_in_place(saved):
    body = when_long("%r : Tensor = aten::t_(%x)") + "%y : Tensor = aten::relu(%x)"
    report = infer(saved(script(X, ROWS + body)))
    assert report.shape("x") == ["ss2", 4]
    assert (shape_at(report, 5), shape_at(report, 6)) == ([5, 4], [4, 6])


@pytest.mark.parametrize(
    "change",
    [
        "%same : Tensor = aten::contiguous(%a, 0)\n%r : Tensor = aten::unsqueeze_(%same, 0)",
        "%wide : Tensor = aten::unsqueeze(%x, 0)\n%r : Tensor = aten::add(%wide, %wide, 1, %a)",
    ],
)
def test_a_shape_changed_through_another_name(saved, change):
    body = f"%a : Tensor = aten::relu(%x)\n{change}\n%y : Tensor = aten::relu(%a)"
    assert infer(saved(script(X, body))).shape("y") in ([1, "ss2", 4], None)


def test_requires_grad_changed_in_place(saved):
    body = "%r : Tensor = aten::requires_grad_(%x, True)\n%y : Tensor = aten::relu(%x)"
    values = infer(saved(script("%x : Float(2, requires_grad=0)", body)))["values"]
    assert (values["x"]["requires_grad"], values["y"]["requires_grad"]) == (False, True)


@pytest.mark.parametrize(
    ("kind", "inside", "after"),
    [
        ("torch.amp.autocast_mode.autocast", (None, True), ("float32", True)),
        ("torch.autograd.grad_mode.no_grad", ("float32", False), ("float32", True)),
        ("Timer", (None, None), (None, None)),
    ],
)
def test_with_statements(saved, kind, inside, after):
    body = f"""%mode : __torch__.{kind} = prim::CreateObject()
         = prim::SetAttr[name="prev"](%mode, False)
        %e : NoneType = prim::Enter(%mode)
        %inside : Tensor = aten::matmul(%x, %x)
        %f : Tensor = prim::Exit(%mode)
        %y : Tensor = aten::matmul(%x, %x)"""
    values = infer(saved(script("%x : Float(2, 2, requires_grad=1)", body)))["values"]
    for name, expected in (("inside", inside), ("y", after)):
        assert values[name]["shape"] == [2, 2]
        assert (values[name].get("dtype"), values[name].get("requires_grad")) == expected


def test_an_out_argument_takes_the_result(saved):
    body = "%r : Tensor = aten::add(%x, %x, 1, %out)\n%y : Tensor = aten::relu(%out)"
    report = infer(saved(script(X + ", %out : Double(0)", body)))
    assert (report.shape("y"), report.dtype("y")) == (["ss2", 4], "float64")


def test_dictionaries_join_by_key(saved):
    body = """%t : Tensor = aten::t(%x)
        %d : Dict(str, Tensor) = prim::If(%flag)
          block0():
            %p : Dict(str, Tensor) = prim::DictConstruct("a", %x, "b", %t)
            -> (%p)
          block1():
            %q : Dict(str, Tensor) = prim::DictConstruct("b", %x, "a", %t)
            -> (%q)
        %y : Tensor = aten::__getitem__(%d, "a")"""
    rows = infer(saved(script(X + ", %flag : bool", body))).shape("y")[0]
    assert [evaluate(rows, {"ss2": 7, "flag": flag}) for flag in (1, 0)] == [7, 4]


@pytest.mark.parametrize(("start", "end"), [("%i", "%next"), ("-1", "None")])
def test_a_loop_that_grows_by_a_slice(saved, start, end):
    source = "%x" if start == "%i" else "%so_far"
    body = f"""%y : Tensor = prim::Loop(%n, True, %x)
          block0(%i : int, %so_far : Tensor):
            %next : int = aten::add(%i, 1)
            %row : Tensor = aten::slice({source}, 0, {start}, {end}, 1)
            %both : Tensor[] = prim::ListConstruct(%so_far, %row)
            %grown : Tensor = aten::cat(%both, 0)
            -> (True, %grown)"""
    report = infer(saved(script(X, ROWS + body)))
    assert [shape_at(report, rows)[0] for rows in (0, 1, 5)] == [0, 2, 10]


@pytest.mark.parametrize("cut", ["chunk(%x, 3, 0)", "split(%x, 3, 0)"])
def test_unpacking_pieces_of_a_free_size(saved, cut):
    body = f"""%all : Tensor[] = aten::{cut}
        %a : Tensor, %b : Tensor, %y : Tensor = prim::ListUnpack(%all)"""
    report = infer(saved(script(X, body)))
    assert shape_at(report, 7) == [1, 4]
    assert [bool(broken(report.requires, {"ss2": rows})) for rows in (4, 7)] == [True, False]


def test_a_free_divisor_in_a_view_is_a_size(saved):
    body = """%width : int = aten::floordiv(%n, %heads)
        %s = [4, %heads, %width]
        %y : Tensor = aten::view(%x, %s)"""
    report = infer(saved(script(X + ", %heads : int", ROWS + body)))
    assert report.shape("y") == [4, "heads", "ss2 // heads"]


def test_tolist_gives_a_size_for_each_element(saved):
    body = "%s : int[] = prim::tolist(%sizes, 1, 0)"
    report = infer(saved(script("%sizes : Long(2)", body + ZEROS)))
    assert [report["symbols"][size]["kind"] for size in report.shape("y")] == ["data", "data"]


@pytest.mark.parametrize("spelling", ["sum", '"sum"', "'sum'"])
def test_a_string_input(saved, spelling):
    body = '%same : bool = aten::eq(%mode, "sum")\n%n : int = aten::Int(%same)\n%s = [%n]'
    path = saved(script("%mode : str", body + ZEROS))
    assert infer(path, "--input", f"mode=={spelling}").shape("y") == [1]


def test_an_exception_becomes_a_requirement(saved):
    raising = '%text : str = aten::format("{} rows", %n)\n= prim::RaiseException(%text, None)'
    path = saved(script(X, ROWS + when_long(raising), "%x"))
    requires = infer(path).requires
    assert [bool(broken(requires, {"ss2": rows})) for rows in (5, 6)] == [False, True]
    assert "{} rows" in infer_error(path, "--dim", "ss2=6")


OPTIONAL = script(
    X + ", %bias : Tensor?",
    """%given : bool = aten::__isnot__(%bias, None)
    %y : Tensor = prim::If(%given)
      block0():
        %b : Tensor = prim::unchecked_cast(%bias)
        %sum : Tensor = aten::add(%x, %b, 1)
        -> (%sum)
      block1():
        -> (%x)""",
)


def test_optional_inputs(saved):
    path = saved(OPTIONAL)
    assert infer(path, "--input", "bias=none").shape("y") == ["ss2", 4]
    assert infer(path, "--input", "bias=float64[3,1,4]").shape("y") == [3, "ss2", 4]
    assert infer(path).shape("y") is None
    infer_error(path, "--input", "bias=float32[5]")
    unwrap = saved(script("%x : Tensor?", "%y : Tensor = aten::_unwrap_optional(%x)"))
    assert "None" in infer_error(unwrap, "--input", "x=none")


PRINTED = """graph(%self : __torch__.Net,
      %x.1 : Float(*, 4, strides=[4, 1], requires_grad=0, device=cpu),
      %p : NamedTuple(a : FloatTensor(device=cpu), b : Dict(str, Tensor?[]))):
  %f : Function = prim::Constant[name="helper"]()
  %self.w : Float(2, 4, requires_grad=1) = prim::Constant[value= 0.5  1 [ CPUFloatType{2,4} ]]()
  %5 : Tensor? = prim::Constant(), scope: __module.fc # net.py:3:0
  %6 : float[] = prim::Constant[value=[1., -inf, 1.0000000000000001e-05]]()
  %7 : bool[] = prim::Constant[value=annotate(List[bool], [])]()
  %8 : str = prim::Constant[value="a \\" # ) b"]()
  %9 : Device = prim::Constant[value="cuda:1"]()
  %y : Float(9, 9) = aten::linear(%x.1, %self.w, %5) # net.py:4:0
  return (%y)
"""


def test_printing_refines_types_for_pytorchs_parser(written):
    text = written("infer", PRINTED)
    assert "%y : Float(SS(-2), 2, requires_grad=1" in text
    assert "aten::linear(%x.1, %self.w, %5) # net.py:4:0\n" in text
    assert "%p : (Tensor, Dict(str, Tensor?[]))" in text
    for line in PRINTED.splitlines()[6:10]:
        assert line in text
    for unreadable in ("scope", "Function", "__torch__", "CPUFloatType"):
        assert unreadable not in text


CONTAINERS = """graph(%in : Float(2), %job : Future[Tensor]):
  %table : Dict(str, int[][]) = prim::Constant[value={"a": [[1]], "b": [[2, 3], [4]]}]()
  %pair : (str[], int?) = prim::Constant[value=(annotate(List[str], ["a", "b"]), None)]()
  %by_number : Dict(int, Tensor) = prim::Constant[value={1: <Tensor>}]()
  %weights : Tensor[] = prim::Constant[value=[<Tensors>]]()
  %mask : Float(device=cpu) = prim::Constant[value={-inf}]()
  %last : int = prim::Constant[value=-1]()
  %0 : int = prim::Constant[value=0]()
  %none : NoneType = prim::Constant()
  %keys : str[], %nothing : int? = prim::TupleUnpack(%pair)
  %key : str = aten::__getitem__(%keys, %last)
  %rows : int[][] = aten::__getitem__(%table, %key)
  %s : int[] = aten::__getitem__(%rows, %0)
   = prim::Print(%s)
  %y : Tensor = aten::zeros(%s, %none, %none, %none, %none)
  return (%y)
"""


def test_constant_containers_are_known(saved):
    assert infer(saved(CONTAINERS)).shape("y") == [2, 3]


def test_printing_avoids_what_pytorchs_parser_rejects(written, tmp_path):
    text = written("infer", CONTAINERS)
    assert "\n  prim::Print(%s)\n" in text
    assert "%weights : Tensor[] = prim::Constant[omitted=1]()" in text
    for unreadable in ("%in ", "Future[", "{", "[[", "None]", "-inf"):
        assert unreadable not in text
    assert infer(tmp_path / "out.ir").shape("y") == [2, 3]


def test_trailing_subgraphs_are_read_past_but_not_written(saved, tmp_path):
    fork = script(X, "%job : Future[Tensor] = prim::fork_0(%x)\n%y : Tensor = aten::relu(%x)")
    path = saved(fork + "with prim::fork_0 = graph(%x : Tensor):\n  return (%x)\n")
    assert infer(path).shape("y") is None
    assert '"with"' in run("infer", path, "-o", tmp_path / "out.ir", status=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PRINTED.replace("\n", "\r\n"),
        PRINTED.replace("\n  ", "\n\n\t").replace(" : ", ":"),
        "# saved by hand\n" + PRINTED.rstrip(),
    ],
)
def test_text_as_people_save_it(saved, text):
    assert infer(saved(text))["values"] == infer(saved(PRINTED))["values"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("graph(", "def f(", 'graph.ir:1:1: expected "graph("'),
        ("%x.1, %self.w", "%z, %self.w", "graph.ir:11:35: %z is not defined"),
        ("%9 :", "%8 :", "%8 is defined twice"),
        ("aten::linear", "linear", "expected an operator"),
        ("Float(9, 9)", "Float(9, n)", "expected a size"),
        ('"cuda:1"', '"cuda:1', "never closed"),
        ("-inf", "x", "expected a value of type float"),
        ("  return (%y)\n", "", "the text ends here"),
        ("return (%y)", "return (%y) more", "after the graph"),
    ],
)
def test_malformed_text(saved, old, new, message):
    error = infer_error(saved(PRINTED.replace(old, new)), status=2)
    assert message in error
    assert error.rstrip().endswith("^")


def test_malformed_blocks(saved):
    assert "outside the block" in infer_error(saved(OPTIONAL.replace("(%y)", "(%sum)")), status=2)
    assert "block1 takes" in infer_error(saved(OPTIONAL.replace("%x)\n", ")\n")), status=2)


def test_limits(saved):
    assert "nested" in infer_error(saved(f"graph(%x : int{'[]' * 200}):\nreturn ()"), status=3)
    doubling = "".join(f"%t{i + 1} : Any = prim::TupleConstruct(%t{i}, %t{i})\n" for i in range(60))
    assert "parts" in infer_error(saved(script("%t0 : int", doubling, "")), status=3)


def test_an_unfrozen_module_gets_advice(saved):
    text = script("%self : __torch__.Net", '%y : Tensor = prim::GetAttr[name="w"](%self)')
    assert "torch.jit.freeze" in run("infer", saved(text)).stderr


def test_specializing_resolves_optional_inputs(written):
    absent = written("specialize", OPTIONAL, "--input", "bias=none")
    assert "::" not in absent
    present = written("specialize", OPTIONAL, "--input", "bias=float32[4]")
    assert "aten::add(%x, %bias, " in present
    assert "prim::If" not in present
    assert "?" not in present
    assert "prim::If" in written("specialize", OPTIONAL)


def test_specializing_folds_and_shares_sizes(written):
    body = """%a : Tensor = aten::relu(%x)
        %b : Tensor = aten::relu(%x)
        %unused : Tensor = aten::tanh(%x)
        %rows : int = aten::size(%b, 0)
        %columns : int = aten::size(%a, 1)
        %same = [%rows, %columns]
        %v : Tensor = aten::view(%b, %same)
        %half : int = aten::floordiv(%columns, 2)
        %split = [%n, %half, 2]
        %w : Tensor = aten::view(%v, %split)
        %turned = [2, %rows, 2]
        %y : Tensor = aten::reshape(%w, %turned)"""
    text = written("specialize", script(X, ROWS + body))
    counts = [text.count(f"aten::{op}(") for op in ("relu", "size", "reshape")]
    assert (counts, text.count("aten::")) == ([1, 1, 1], 3)


def test_specializing_respects_changes_in_place(written):
    body = """%a : Tensor = aten::relu(%x)
        %b : Tensor = aten::relu(%x)
        %before : Tensor = aten::tanh(%a)
        %r : Tensor = aten::add_(%a, 1, 1)
        %after : Tensor = aten::tanh(%a)
        %l = [1]
        %m = [1]
        %grown : int[] = aten::append(%l, 2)
        %p : Tensor = aten::rand_like(%x, None, None, None, None, None)
        %q : Tensor = aten::rand_like(%x, None, None, None, None, None)
         = prim::Print(%b)"""
    text = written("specialize", script(X, body, "%before, %after, %l, %m, %p, %q"))
    counts = {op: text.count(f"::{op}(") for op in ("relu", "tanh", "rand_like", "add_", "Print")}
    assert counts == {"relu": 2, "tanh": 2, "rand_like": 2, "add_": 1, "Print": 1}
    assert "aten::append(%l, " in text
    assert "%l, %l" not in text
