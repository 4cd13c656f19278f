"""Lua's libraries at lua-memory-limit, where an allocation can fail in places that they do not expect."""

import pytest

FILL = "local heap pcall(function() while true do heap = {heap} end end) "
MANY = ", ".join(["1"] * 100)


@pytest.fixture
def node(start_node):
    return start_node(lua_memory_limit="2mb")


def is_out_of_memory(reply):
    return "not enough memory" in reply.text


@pytest.mark.parametrize(
    "script",
    [
        f"local co = coroutine.create(function() return {{}} end) {FILL} coroutine.resume(co, {MANY})",
        f"local resume = coroutine.wrap(function() return {{}} end) {FILL} resume({MANY})",
    ],
    ids=["resume", "wrap"],
)
def test_a_coroutine_whose_stack_cannot_grow_fails_only_its_script(node, script):
    assert is_out_of_memory(node.call("EVAL", script + " return {}", 0))
    assert node.call("EVAL", f"return coroutine.wrap(function(...) return #{{...}} end)({MANY})", 0) == 100


def test_coroutines_cannot_grow_past_the_limit(node):
    script = f"""local all = {{}}
        for i = 1, 500 do all[i] = coroutine.create(function() end) end
        local function resume(co) coroutine.resume(co, {MANY}) end
        resume(coroutine.create(function() end))
        {FILL}
        for i = 1, #all do pcall(resume, all[i]) end
        return collectgarbage('count')"""
    assert node.call("EVAL", script, 0) < 2048 + 16


@pytest.mark.parametrize(
    ("setup", "call"),
    [
        ("local value = ('x'):rep(4e5)", "cjson.encode, value"),
        ("local text = '[\"' .. ('x'):rep(4e5) .. '\"]'", "cjson.decode, text"),
    ],
    ids=["encode", "decode"],
)
def test_json_that_runs_out_of_memory_leaves_none_behind(node, setup, call):
    """The sanitizer's run finds a leak when the node stops."""
    script = f"{setup} {FILL} local works = pcall({call}) return works and 1 or 0"
    assert node.call("EVAL", script, 0) == 0


def test_json_with_too_many_tables_is_refused_but_not_for_what_its_strings_hold(node):
    brackets = "('[],'):rep(1e5)"
    assert is_out_of_memory(node.call("EVAL", f"return #cjson.decode('[' .. {brackets} .. '1]')", 0))
    assert node.call("EVAL", rf"""return #cjson.decode('"\\"' .. {brackets} .. '"')""", 0) == 300_001


def test_a_long_big_number_fits_the_stack_at_any_depth(start_node):
    node = start_node()
    script = """local value = {big_number = ('1'):rep(1e6) .. '\\0\\r\\n'}
                for i = 1, ARGV[1] do value = {value} end
                return value"""
    for depth in range(28, 44):
        reply = node.call("EVAL", script, 0, depth)
        for _ in range(depth):
            (reply,) = reply
        assert reply == b"1" * 1_000_000 + b"\0  "
