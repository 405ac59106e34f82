import time

import pytest

from flopwatch.core.redaction import Redactor

VARIABLES = {
    "HOME": "/var/lib/ann",
    "TMPDIR": "/scratch/job/",
    "DATA_TOKEN": "s3cr3t/with space+",
    "DB_PASSWORD": "tiger",
    "DEPLOY_KEY": "-----BEGIN-----\nAAAAB3NzaC1yc2EAAAADAQAB\n-----END-----",
    "INDEX": "https://ann:in%40the-url@example.invalid/simple",
    "USE_AUTH": "true",
    "HAS_TOKEN": "1",
    "MAX_TOKENS": "1000000",
    "TOKENIZERS_PARALLELISM": "sometimes",
    "PWD": "/usr/share",
}
LONG = "x " * 240


def redact(text):
    return Redactor(VARIABLES, ["/srv/a project"])(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("git+https://u:p@h.invalid/o/r.git", "git+https://***@h.invalid/***/r.git"),
        ("git+https://h.invalid/o/r@v1", "git+https://h.invalid/***"),
        ("'https://u:p/a@ss@h.invalid/x'", "'https://***@h.invalid/***'"),
        ("https://u:p'w@h.invalid", "https://***@h.invalid"),
        ("(http://h:80/a-1.whl?token=abc).", "(http://h:80/a-1.whl?***)."),
        ("in: http://h/TOKEN/simple/, http://[::1]:80/", "in: http://h/***, http://[::1]:80/"),
        ("https://t@github.com/o/r/issues/1?x=y", "https://***@github.com/o/r/issues/1?***"),
        ("exceeded with url: /TOKEN/six/?a=b (Caused", "exceeded with url: /*** (Caused"),
        ("broken by 'Error('no')': /TOKEN/six/", "broken by 'Error('no')': /***"),
        ("{'Authorization': 'Bearer abc.def'}", "{'Authorization': 'Bearer ***'}"),
        ("a ghp_0123456789abcdef b", "a *** b"),
        ("env A=B_TOKEN=abcd --password='efgh' x", "env A=B_TOKEN=*** --password='***' x"),
        ("s3cr3t/with space+ s3cr3t%2Fwith%20space%2B s3cr3t%2fwith+space%2b", "*** *** ***"),
        ("tiger, not tigers", "***, not tigers"),
        ("bad key AAAAB3NzaC1yc2EAAAADAQAB", "bad key ***"),
        ("the password in@the-url is wrong", "the password *** is wrong"),
        ("'/var/lib/ann/x' /var/lib/anna", "'~/x' /var/lib/anna"),
        ("cc -I/srv/a project/inc >/scratch/job/o", "cc -I$WORKSPACE/inc >$TMPDIR/o"),
        ("file:///srv/a%20project/x", "file://$WORKSPACE/x"),
        ("/home/bo/x /mnt/Users/bo /root/x /a/root", "~/x ~ ~/x /a/root"),
        ("/opt/runner/_work/r/r/x /b/c/.asv/env", "$WORKSPACE/x $WORKSPACE/.asv/env"),
        (f"/data/env/{'a' * 32}/bin/python", f"$ENV_DIR/{'a' * 32}/bin/python"),
        ("/opt/bo/lib/site-packages/x.py", "$PYTHON/site-packages/x.py"),
        (f"{LONG}s3cr3t/wi", f"{LONG}***"),
        (f"{LONG}https://token.as.user", f"{LONG}https://***"),
        (f"{LONG}/srv/a proj", f"{LONG}***"),
        ("(Error: s3cr3t ...) https://ann:pas…", "(Error: *** ...) https://***…"),
        ("cannot:\n" + "rd@h/TOKEN ".ljust(2000, "x"), "cannot:\n*** " + "x" * 1989),
    ],
    ids=lambda text: text[-30:],
)
def test_what_is_private_is_hidden_once(text, expected):
    assert redact(text) == expected == redact(expected)


@pytest.mark.parametrize(
    "text",
    [
        "1 of 1000000 is true, sometimes, in /usr/share/x and /tmp/y",
        "a.B.time_c('torch-cuda', (8, 512), max_tokens=100000, eos_token=2)",
        "sorted(key=lambda x: x, token=load(), 3 GFLOP/s)",
        "see https://example.invalid, or https://docs.example.invalid/home/b.html",
        "http:// and a://",
    ],
)
def test_other_text_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize("piece", ["a", "/a", "a=", "a://", "a.", " ...", "/"])
def test_long_text_is_quick(piece):
    start = time.process_time()
    redact(piece * 5000)
    assert time.process_time() - start < 2


def test_a_version_is_no_secret_and_a_password_may_look_like_a_port():
    redact = Redactor({})
    assert redact.table({"google-auth": "2.35.0rc1"}) == {"google-auth": "2.35.0rc1"}
    assert redact("https://u:1234/abcd@github.com/x") == "https://***@github.com/x"
