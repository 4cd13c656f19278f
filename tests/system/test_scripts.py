"""EVAL, its sandbox, and how scripts meet expiry, replicas and limits."""

import hashlib

from harness import NULL_ARRAY, Error
from harness.group import is_silent
from harness.waiting import wait_for

SET = "return redis.call('SET', KEYS[1], ARGV[1])"
GET = "return redis.call('GET', KEYS[1])"

SAME_AS_REDIS = [
    "return {1, 2.9, -2.9, 'a', true, false, {ok='x\\r\\ny'}, {err='E f'}, {}, nil, 5}",
    "return {{double=1.5}, {map={a=1}}, {set={b=1}}, {big_number='12'}, {1, ok='field'}}",
    "return {verbatim_string={format='md ', string='text'}}",
    "redis.setresp(3) return {true, false, redis.call('GET', 'none')}",
    "redis.call('HSET', 'h', 'f', 1) redis.setresp(3) return redis.call('HGETALL', 'h')",
    "redis.call('SADD', 's', 'm') redis.setresp(3) return redis.call('SMEMBERS', 's')",
    "redis.call('ZADD', 'z', 1.5, 'm') redis.setresp(3) return redis.call('ZSCORE', 'z', 'm')",
    "redis.call('ZADD', 'z', 7368219155095552, 'm') return redis.call('ZSCORE', 'z', 'm')",
    "return {KEYS, ARGV, redis.sha1hex('a'), redis.status_reply('S'), redis.error_reply('oops')}",
    "return {redis.call('SELECT', 3), redis.call('MGET', 'h'), redis.pcall('SELECT', 99)}",
    "return redis.call('INCR', 'h')",
    "return {pcall(redis.call, 'INCR', 'h')}",
    "return redis.call('nothing')",
    "return redis.call('GET')",
    "return redis.call('MULTI')",
    "return redis.call('GET', {})",
    "\nerror('text')",
    "return missing",
    "x = 1",
    "return (",
    "#!lua flags=what\nreturn 1",
    "#!lua flags=no-writes\nreturn redis.call('DEL', 'k')",
    "return {cjson.encode({1, {a=cjson.null}}), cjson.decode('[1,[2]]'), bit.tohex(255, -4)}",
    "return cmsgpack.pack(0, 127, 128, 2^16, 2^32, -32, -33, -128, -129, -2^31-1, .5, .1, 1/0, true, nil)",
    "return cmsgpack.pack(('x'):rep(31), ('x'):rep(32), ('x'):rep(256), {}, {1, {2}}, {[2]=1})",
    "return {cmsgpack.unpack(cmsgpack.pack(-200, 70000, -2^40, 'a', {1, {2}}, ('x'):rep(300)))}",
    "return {cmsgpack.unpack_limit('\\1\\2\\3', 1, 1)}",
    "return cmsgpack.unpack('\\221\\255\\255\\255\\255')",
    "return struct.pack('>bH<i3!4 d x c2 s c0 L f', -1, 258, -2, 1.5, 'abc', 'z', 'yy', 2^53, 2)",
    "return {struct.size('!bhid'), struct.unpack('>hBc0s', '\\255\\254\\2abcd\\0')}",
    "return {loadstring('return 1')(), unpack({1, 2, 3}, 2)}",
    "local t = {} for k, v in pairs({a=1}) do table.insert(t, k) end return {t, ('ab'):find('b')}",
]


def evaluate(node, script):
    return node.call("EVAL", script, 0)


def fails(reply, text):
    return isinstance(reply, Error) and text in str(reply)


def test_scripts_answer_as_redis_does(node, oracle):
    for protocol in (2, 3):
        ours, theirs = node.connect(protocol), oracle.connect(protocol)
        for script in SAME_AS_REDIS:
            command = ("EVAL", script, 1, "key", "argument")
            assert ours.call(*command) == theirs.call(*command), script


def test_a_script_cannot_change_what_others_share(node):
    for script in [
        "rawset(_G, 'x', 1)",
        "rawset(redis, 'call', 1)",
        "setmetatable(string, nil)",
        "table.insert(math, 1)",
        "getmetatable('').__index = {}",
        "getmetatable('').__index.len = 1",
        "getmetatable(_G).__index = {}",
        "select(2, pairs(cjson)).encode = 1",
        "loadstring('x = 1')()",
        "coroutine.wrap(function() server = 1 end)()",
    ]:
        assert fails(evaluate(node, script), "readonly table"), script
    for name in ["getfenv", "setfenv", "newproxy", "io", "debug", "require", "dofile", "loadfile"]:
        assert fails(evaluate(node, f"return {name}"), "nonexistent global"), name


def test_bytecode_does_not_load(node):
    dump = "local code = string.dump(function() end) "
    assert evaluate(node, dump + "return type(loadstring(code))") == b"nil"
    reader = "return type(load(function() local piece = code code = nil return piece end))"
    assert evaluate(node, dump + reader) == b"nil"
    assert fails(evaluate(node, evaluate(node, dump + "return code")), "Error compiling")


def test_a_script_past_a_limit_fails_and_the_next_runs(start_node):
    node = start_node(lua_memory_limit="2mb")
    doubled = "local t = {('x'):rep(1000)} for i = 1, 60 do t = {t, t} end "
    for script, problem in [
        ("local t = {} for i = 1, 1e9 do t[i] = {} end", "lua-memory-limit"),
        (doubled + "return t", "lua-memory-limit"),
        (doubled + "return cjson.encode(t)", "too large"),
        (
            "local s = ('x'):rep(2e5) return cmsgpack.pack(s, s, s, s, s, s, s, s, s, s, s)",
            "not enough memory",
        ),
        ("return cmsgpack.unpack(('\\145'):rep(1e5))", "nested"),
        ("return ('a'):rep(1e5):find(('a?'):rep(1e5))", "pattern"),
        ("return unpack({}, -2^31, 2^31 - 1)", "too many results"),
    ]:
        assert fails(evaluate(node, script), problem), script
        assert evaluate(node, "return #('x'):rep(1e5)") == 100_000


def test_the_cache_keeps_loaded_scripts_and_the_last_used_others(node):
    loaded = node.call("SCRIPT", "LOAD", "return 'loaded'")
    numbers = [0, *range(1, 300), 0, *range(300, 501)]
    node.pipeline([("EVAL", f"return {number}", 0) for number in numbers])
    digests = [hashlib.sha1(b"return %d" % number).hexdigest() for number in range(3)]
    assert node.call("SCRIPT", "EXISTS", loaded.upper(), *digests) == [1, 1, 0, 1]
    assert node.call("SCRIPT", "FLUSH") == "OK"
    assert node.call("EVALSHA", loaded, 0).code == "NOSCRIPT"


def test_time_stands_still_in_a_script(node):
    script = """redis.call('SET', 'k', 1, 'PX', 1)
                local start = os.clock() while os.clock() - start < 0.02 do end
                return redis.call('PTTL', 'k')"""
    assert evaluate(node, script) == 1


def test_a_replica_runs_scripts_that_read_and_hides_due_keys_from_them(start_pair):
    pair = start_pair(primary={"active_expire_strategy": "off"})
    pair.primary.call("EVAL", SET, 1, "k", "v")
    pair.sync()
    assert pair.replica.call("EVALSHA", pair.replica.call("SCRIPT", "LOAD", GET), 1, "k") == b"v"
    assert pair.replica.call("EVAL", SET, 1, "k", "w").code == "READONLY"
    assert pair.replica.call("EVAL", "#!lua\nreturn 1", 0).code == "READONLY"
    pair.primary.call("PEXPIRE", "k", 20)
    for command in ("EVAL", "EVAL_RO"):
        wait_for(lambda command=command: pair.replica.call(command, GET, 1, "k") is None)
    assert pair.replica.call("DBSIZE") == 1


def test_a_scripts_reply_waits_until_its_writes_are_confirmed(start_pair):
    pair = start_pair(replica_acks=1, replica_ack_timeout=60_000)
    writer = pair.primary.connect()
    pair.link.stall()
    writer.send("EVAL", SET, 1, "k", "v")
    assert pair.primary.call("PING") == "PONG"
    assert is_silent(writer)
    pair.link.resume()
    assert writer.read() == "OK"


def test_a_pause_holds_only_scripts_that_may_write(node):
    node.call("CLIENT", "PAUSE", 60_000, "WRITE")
    writer = node.connect()
    writer.send("EVAL", SET, 1, "k", "v")
    assert node.call("EVAL_RO", GET, 1, "k") is None
    assert node.call("EVAL", "#!lua flags=no-writes\n" + GET, 1, "k") is None
    node.call("CLIENT", "UNPAUSE")
    assert writer.read() == "OK"


def test_maxmemory_stops_a_script_only_before_its_first_write(node):
    node.call("CONFIG", "SET", "maxmemory", 1)
    assert node.call("EVAL", SET, 1, "k", "v").code == "OOM"
    assert evaluate(node, "#!lua\nreturn 1").code == "OOM"
    assert node.call("EVAL", "redis.call('DEL', 'k') " + SET, 1, "k", "v") == "OK"
    assert node.call("EVAL", "#!lua flags=allow-oom\n" + SET, 1, "k", "v") == "OK"


def test_watchers_and_blocked_clients_see_a_script_as_one_step(node):
    watcher, blocked = node.connect(), node.connect()
    watcher.call("WATCH", "list")
    blocked.send("BLPOP", "list", 0)
    wait_for(lambda: node.info()["blocked_clients"] == 1)
    script = """redis.call('BLPOP', 'list', 0) redis.call('RPUSH', 'list', 'a', 'b')
                return redis.call('LPOP', 'list')"""
    assert evaluate(node, script) == b"a"
    assert blocked.read() == [b"list", b"b"]
    assert watcher.pipeline([("MULTI",), ("EXEC",)])[-1] == NULL_ARRAY
