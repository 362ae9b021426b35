package breaks

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sapwood/sapwood/internal/compare/syntax"
	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/test/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

type files = map[string]string

// trees holds commits by name, and takes a file's content for its ID. The tests of package
// overlap run the same code on git.
type trees map[string]files

func (s trees) ReadBlobs(_ context.Context, names []string, read func(int, int64, io.Reader) error) error {
	for i, text := range names {
		if file, ok := strings.CutPrefix(text, "user:"); ok {
			text = s["user"][file]
		}
		if err := read(i, int64(len(text)), strings.NewReader(text)); err != nil {
			return err
		}
	}
	return nil
}

func (s trees) Files(_ context.Context, commit string) (all []git.TreeFile, _ error) {
	for file, text := range s[commit] {
		all = append(all, git.TreeFile{Path: file, ID: text})
	}
	return all, nil
}

// find returns the breaks as "NAME PATH:LINE". An empty file is one that is deleted.
func find(t gittest.T, base, remover, user files) string {
	store := trees{}
	work := func(name string, changed files) *Work {
		w := &Work{commit: name}
		store[name] = maps.Clone(base)
		for _, file := range slices.Sorted(maps.Keys(changed)) {
			w.changes, store[name][file] = append(w.changes, change{file, base[file], changed[file]}), changed[file]
		}
		maps.DeleteFunc(store[name], func(_, text string) bool { return text == "" })
		return w
	}
	m := &Query{Remover: work("remover", remover), User: work("user", user)}
	gittest.Check(t, Find(context.Background(), store, nil, []*Query{m}))
	var found []string
	for _, b := range m.Breaks {
		found = append(found, fmt.Sprintf("%s %s:%d", b.Name, b.Path, b.Line))
	}
	return strings.Join(found, ", ")
}

// The remover renames netPrice in p, and the user adds the file u.
func TestRenamedDefinitions(t *testing.T) {
	for _, c := range []struct {
		extension, defines, uses string
		line                     int // 0 for no break
	}{
		{"go", "func netPrice(n int) int {\n}\n", "func f() {\n\tnetPrice(1)\n}\n", 2},
		{"go", "func (c *Cart[T]) netPrice() {}\n", "var x = c.netPrice()\n", 1},
		{"go", "const (\n\ta = iota\n\tnetPrice\n)\n", "var x = netPrice\n", 1},
		{"go", "type Cart struct {\n\tnetPrice int\n}\n", "var x = Cart{netPrice: 1}\n", 1},
		{"go", "type Cart struct {\n\ttax, netPrice int\n}\n", "var x = c.netPrice\n", 1},
		{"go", "var tax, netPrice = 1, 2\n", "var x = netPrice\n", 1},
		{"go", "type netPrice int\n", "var x netPrice\n", 1},
		{"ts", "export async function netPrice<T>(n: T) {}\n", "import {\n  netPrice,\n} from './p'\nnetPrice(1)\n", 4},
		{"ts", "export const netPrice = () => 1\n", "export { netPrice } from './p'\n", 1},
		{"ts", "export class Cart {\n  private async netPrice(): number {\n  }\n}\n", "const s = `${cart.netPrice()} due`\n", 1},
		{"js", "exports.netPrice = function () {}\n", "require('./p').netPrice()\n", 1},
		{"py", "def netPrice(n):\n    pass\n", "from p import netPrice\n\nnetPrice(1)\n", 3},
		{"py", "class Cart:\n    def a(\n        self,\n    ) -> int:\n        pass\n    def netPrice(self):\n        pass\n", "print(f'{c.netPrice()}')\n", 1},
		{"py", "\uFEFFnetPrice: int = 1\r\n", "import p\r\nprint(p.netPrice)\r\n", 2},
		{"rs", "pub(crate) const fn netPrice<'a>(n: &'a u8) {}\n", "fn f<'a>() { let c = '\"'; crate::p::netPrice(1) }\n", 1},
		{"rs", "pub enum Kind {\n    netPrice(u8),\n}\n", "const K: Kind = Kind::netPrice(1);\n", 1},
		{"java", "class P {\n  public static int netPrice(int n) {\n  }\n}\n", "class U { int x = P.netPrice(1); }\n", 1},
		{"c", "static int *netPrice(int n)\n{\n}\n", "int x = netPrice(1);\n", 1},
		{"rb", "module P\n  def self.netPrice\n  end\nend\n", "P.netPrice\n", 1},
		{"js", "export function netPrice() {}\n", "const { netPrice } = require('./p')\nnetPrice()\n", 2},
		{"js", "export function netPrice() {}\n", "function f(a) { return a.map(netPrice).filter((n) => n) }\n", 1},
		{"py", "netPrice = 1\n", "def f(a=netPrice, b: dict[str, netPrice] = None):\n    pass\n", 1},
		{"rs", "const netPrice: u8 = 1;\n", "fn f() { match a {\n    Some(netPrice) => 1,\n} }\n", 2},
		{"zig", "pub fn netPrice() void {}\n", "const x = p.netPrice();\n", 1},

		{"go", "func netPrice() {}\n", "// netPrice()\n/* a\nnetPrice() */\nvar s = \"netPrice\" + `\nnetPrice()`\n", 0},
		{"go", "func netPrice() {}\n", "var x = money.netPriceOf(1)\n", 0},
		{"go", "func netPrice() {}\n", "func netPrice() {}\nvar x = netPrice()\n", 0},
		{"go", "func netPrice() {}\n", "func f() {\n\tnetPrice := 1\n\tg(netPrice)\n}\n", 0},
		{"go", "type Cart struct {\n\tnetPrice int\n}\n", "type Bill struct {\n\ttax, netPrice int\n}\nvar x = b.netPrice\n", 0},
		{"go", "func f() {\n\tvar netPrice = 1\n}\n", "var x = netPrice\n", 0},
		{"go", "func f() {\n\tmoney.netPrice()\n}\n", "var x = money.netPrice()\n", 0},
		{"go", "/*\nfunc netPrice() {}\n*/\n", "var x = netPrice()\n", 0},
		{"py", "def netPrice():\n    pass\n", "'''\nnetPrice()\n'''\n# netPrice()\nx = f'{{netPrice}}'\n", 0},
		{"ts", "export function netPrice() {}\n", "const o = { netPrice: 1 }\n", 0},
		{"py", "def netPrice():\n    pass\n", "def f(a, netPrice=None):\n    return netPrice()\n", 0},
		{"py", "def netPrice():\n    pass\n", "from money import netPrice\nnetPrice()\n", 0},
		{"ts", "export function netPrice() {}\n", "function f({ netPrice }: Props) { netPrice() }\n", 0},
		{"ts", "export function netPrice() {}\n", "const f = (a, netPrice): number => netPrice(a)\n", 0},
		{"ts", "export function netPrice() {}\n", "const { netPrice } = useMoney()\nnetPrice()\n", 0},
		{"ts", "export function netPrice() {}\n", "import { netPrice } from 'money'\nnetPrice()\n", 0},
		{"rs", "fn netPrice() {}\n", "fn f(netPrice: u8) -> u8 { netPrice }\n", 0},
		{"rs", "fn netPrice() {}\n", "const S: &str = r#\"a \" netPrice() \"#;\n", 0},
		{"rs", "impl Money for Cart {\n    fn netPrice() {}\n}\n", "fn f() { a.netPrice() }\n", 0},
		{"md", "func netPrice() {}\n", "netPrice()\n", 0},
	} {
		p, u, want := "p."+c.extension, "u."+c.extension, ""
		if c.line > 0 {
			want = fmt.Sprintf("netPrice %s:%d", u, c.line)
		}
		renamed := strings.ReplaceAll(c.defines, "netPrice", "priceAfterTax")
		if got := find(t, files{p: c.defines}, files{p: renamed}, files{u: c.uses}); got != want {
			t.Errorf("%q, used by %q: got %q, want %q", c.defines, c.uses, got, want)
		}
	}
}

func TestWhatIsGone(t *testing.T) {
	const def, call, other = "def net_price():\n    pass\n", "x = net_price()\n", "y = 1\n"
	for name, c := range map[string]struct {
		base, remover, user files
		want                string
	}{
		"moved":                {files{"a.py": def}, files{"a.py": other, "far/b.py": def}, files{"u.py": call}, ""},
		"also elsewhere":       {files{"a.py": def, "far/b.py": def}, files{"a.py": other}, files{"u.py": call}, ""},
		"left in prose":        {files{"a.py": def, "README.md": call}, files{"a.py": "# was net_price\n"}, files{"u.py": call}, "net_price u.py:1"},
		"another language":     {files{"a.py": def}, files{"a.py": other}, files{"u.js": call}, ""},
		"an old use, indented": {files{"a.py": def, "u.py": call}, files{"a.py": other, "u.py": other}, files{"u.py": "if a:\n  " + call}, ""},
		"a common word":        {files{"a.py": "def parse():\n  pass\n"}, files{"a.py": other}, files{"u.py": "parse()\n"}, ""},
		"a rarer word":         {files{"a.py": "def rebate():\n  pass\n"}, files{"a.py": other}, files{"u.py": "from a import rebate\n"}, "rebate u.py:1"},
		"a library's word":     {files{"a.py": "def rebate():\n  pass\n"}, files{"a.py": other}, files{"u.py": "from money import rebate\nrebate()\n"}, ""},
		"a page's text":        {files{"a.tsx": "export const rebate = 1\n"}, files{"a.tsx": other}, files{"u.tsx": "<p>a rebate applies</p>\n"}, ""},
		"another Go package":   {files{"a/a.go": "func Rebate() {}\n"}, files{"a/a.go": other}, files{"u.go": "var x = money.Rebate()\n"}, ""},
	} {
		if got := find(t, c.base, c.remover, c.user); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// The remover renames Rebate, a name that counts only where its module is known.
func TestUsesThroughAnAlias(t *testing.T) {
	for _, c := range []struct {
		file, defines, uses string
		line                int // 0 for no break
	}{
		{"shop/price/p.go", "func Rebate() {}\n", "import money \"example.com/m/shop/price\"\nvar x = money.Rebate()\n", 2},
		{"shop/price/p.go", "func Rebate() {}\n", "import (\n\t\"fmt\"\n\timported \"example.com/m/shop/price\"\n)\nvar x = imported.Rebate()\n", 5},
		{"shop/price/p.go", "func Rebate() {}\n", "import reimport \"example.com/m/shop/price\"\nvar x = reimport.Rebate()\n", 2},
		{"shop/price/p.go", "func Rebate() {}\n", "import . \"example.com/m/shop/price\"\nvar x = Rebate()\n", 2},
		{"shop/price.py", "def Rebate():\n    pass\n", "import os, shop.price as money\nmoney.Rebate()\n", 2},
		{"shop/price.py", "def Rebate():\n    pass\n", "from shop import (\n    price as money,\n)\nmoney.Rebate()\n", 4},
		{"shop/price.ts", "export function Rebate() {}\n", "import * as money from './shop/price'\nmoney.Rebate()\n", 2},
		{"price.rs", "pub fn Rebate() {}\n", "use crate::{price as money, tax};\nfn f() { money::Rebate() }\n", 2},
		{"price.rs", "pub fn Rebate() {}\n", "use crate::price::{self as money};\nfn f() { money::Rebate() }\n", 2},
		{"rand/p.go", "func Rebate() {}\n", "import \"example.com/m/rand\"\nvar x = rand.Rebate()\n", 2},

		{"rand/p.go", "func Rebate() {}\n", "import mrand \"math/rand\"\nvar x = mrand.Rebate()\n", 0},
		{"rand/p.go", "func Rebate() {}\n", "import \"math/rand\"\nvar x = rand.Rebate()\n", 0},
		{"shop/os/path.py", "def Rebate():\n    pass\n", "import os.path as osp\nosp.Rebate()\n", 0},
		{"shop/price/p.go", "func Rebate() {}\n", "import money \"example.com/other/cash\"\nvar x = money.Rebate()\n", 0},
		{"shop/price/p.go", "func Rebate() {}\n", "import . \"example.com/other/cash\"\nvar x = Rebate()\n", 0},
		{"shop/price.py", "def Rebate():\n    pass\n", "from shop import price as p, tax as money\nmoney.Rebate()\n", 0},
		{"shop/price.ts", "export function Rebate() {}\n", "import { cart as money } from './shop/price'\nmoney.Rebate()\n", 0},
		{"price.rs", "pub fn Rebate() {}\n", "use crate::{price, tax as money};\nfn f() { money::Rebate() }\n", 0},
	} {
		user, want := "u"+path.Ext(c.file), ""
		if c.line > 0 {
			want = fmt.Sprintf("Rebate %s:%d", user, c.line)
		}
		renamed := strings.ReplaceAll(c.defines, "Rebate", "Discount")
		if got := find(t, files{c.file: c.defines, "go.mod": "module example.com/m\n"}, files{c.file: renamed}, files{user: c.uses}); got != want {
			t.Errorf("%q: got %q, want %q", c.uses, got, want)
		}
	}
}

// The remover renames a file, and the user adds one.
func TestRenamedFiles(t *testing.T) {
	for _, c := range []struct {
		from, to, user, imports string
		line                    int // 0 for no break
	}{
		{"src/price.ts", "src/cost.ts", "src/ui/u.ts", "import {\n  a,\n} from '../price.js'\n", 3},
		{"src/net-price/index.ts", "src/cost.ts", "src/u.ts", "const a = await import('@/net-price')\n", 1},
		{"lib/price.js", "lib/cost.js", "u.js", "const a = require(\"./lib/price\")\n", 1},
		{"src/price.css", "src/cost.css", "src/u.jsx", "import './price.css'\n", 1},
		{"src/shop/price.py", "src/shop/cost.py", "tests/u.py", "from shop.price import a\n", 1},
		{"shop/price.py", "shop/cost.py", "shop/sub/u.py", "from .. import (\n    tax,\n    price as p,\n)\n", 3},
		{"price.py", "cost.py", "u.py", "import os, price\n", 1},
		{"src/price.rs", "src/cost.rs", "src/a/u.rs", "use crate::{tax::{A, B}, price::C};\n", 1},
		{"shop/price/p.go", "shop/cost/p.go", "u.go", "import (\n\t\"fmt\"\n\tp \"example.com/m/shop/price\"\n)\n", 3},
		{"src/main/java/shop/Price.java", "src/main/java/shop/Cost.java", "U.java", "import shop.Price;\n", 1},
		{"lib/price.rb", "lib/cost.rb", "lib/u.rb", "require_relative 'price'\n", 1},
		{"lib/price.php", "lib/cost.php", "lib/u.php", "<?php\nrequire_once './price.php';\n", 2},
		{"include/price.h", "include/cost.h", "u.c", "#include \"price.h\"\n", 1},

		{"src/price.js", "src/price.ts", "src/u.ts", "import a from './price'\n", 0},
		{"src/price.ts", "src/price/index.ts", "src/u.ts", "import a from './price'\n", 0},
		{"src/price.ts", "src/cost.ts", "src/u.ts", "import a from 'price'\n// import a from './price'\n", 0},
		{"shop/types.py", "shop/kinds.py", "shop/u.py", "import types\n", 0},
		{"src/price.rs", "src/price/mod.rs", "src/u.rs", "use crate::price::A;\n", 0},
		{"src/fmt.rs", "src/show.rs", "src/u.rs", "use std::fmt;\n", 0},
		{"price/p.go", "price/q.go", "u.go", "import \"example.com/m/price\"\n", 0},
		{"errors/e.go", "errs/e.go", "u.go", "import \"example.com/other/errors\"\n", 0},
		{"price.c", "cost.c", "u.c", "#include \"price.h\"\n", 0},
	} {
		want := ""
		if c.line > 0 {
			want = fmt.Sprintf("%s %s:%d", c.from, c.user, c.line)
		}
		base := files{c.from: "x\n", "go.mod": "module example.com/m\n"}
		if got := find(t, base, files{c.from: "", c.to: "x\n"}, files{c.user: c.imports}); got != want {
			t.Errorf("%s to %s, and %q: got %q, want %q", c.from, c.to, c.imports, got, want)
		}
	}
	got := find(t, files{"p.ts": "export function netPrice() {}\n"}, files{"p.ts": ""}, files{"u.ts": "import { netPrice } from './p'\nnetPrice()\n"})
	if got != "p.ts u.ts:1" {
		t.Errorf("a deleted file and its function: got %q, want one break", got)
	}
}

// Files are read in mid-edit, so nothing can be assumed to be closed or complete.
func TestAnyText(t *testing.T) {
	pieces := []string{"'", `"`, "`", `"""`, `\`, "${", "{", "}", "(", ")", "/*", "//", "#", "r", "f", "\n", " ", "é", "\xff", "net_price", "def ", "import ", "from ", "use crate::", ".", " as ", "*"}
	text := rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		file := "a." + rapid.SampledFrom([]string{"go", "rs", "py", "ts", "c", "odd"}).Draw(t, "language")
		before, after := text.Draw(t, "before"), text.Draw(t, "after")
		if code := syntax.Of(file).Blank(before); len(code) != len(before) || strings.Count(code, "\n") != strings.Count(before, "\n") {
			t.Fatalf("%q is blanked to %q", before, code)
		}
		new(additions).read(file, before, after)
		if got := find(t, files{file: before}, files{file: after}, files{file: after}); got != "" {
			t.Fatalf("a change breaks its own copy: %s", got)
		}
	})
}
