//go:build system

package verbs

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// structures gives each Go type's C name, and how its size must compare with C's.
var structures = map[string]struct{ name, size string }{
	"cDevice":     {"ibv_device", "=="},
	"cContext":    {"ibv_context", "<="},
	"cDeviceAttr": {"ibv_device_attr", "=="},
	"cPortAttr":   {"ibv_port_attr", ">="},
	"cGIDEntry":   {"ibv_gid_entry", "=="},
	"cMR":         {"ibv_mr", "=="},
	"cChannel":    {"ibv_comp_channel", "=="},
	"cQP":         {"ibv_qp", "<="},
	"cQPInitAttr": {"ibv_qp_init_attr", "=="},
	"cQPAttr":     {"ibv_qp_attr", "=="},
	"cSGE":        {"ibv_sge", "=="},
	"cSendWR":     {"ibv_send_wr", "=="},
	"cRecvWR":     {"ibv_recv_wr", "=="},
	"Completion":  {"ibv_wc", "=="},
}

// TestLayout turns abi.go into assertions for the C compiler.
func TestLayout(t *testing.T) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, filepath.Join(harness.Root(t), "internal/rdma/verbs/abi.go"), nil, parser.ParseComments)
	harness.Must(t, err)
	abi, err := new(types.Config).Check("abi", files, []*ast.File{file}, nil)
	harness.Must(t, err)

	var claims []string
	ast.Inspect(file, func(node ast.Node) bool {
		switch spec := node.(type) {
		case *ast.ValueSpec:
			value := abi.Scope().Lookup(spec.Names[0].Name).(*types.Const).Val()
			claims = append(claims, fmt.Sprintf("%s == %s", strings.TrimSpace(spec.Comment.Text()), value))
		case *ast.TypeSpec:
			if fields, isStruct := abi.Scope().Lookup(spec.Name.Name).Type().Underlying().(*types.Struct); isStruct {
				claims = append(claims, layoutClaims(t, spec.Name.Name, fields)...)
			}
		}
		return true
	})
	source := "#include <stddef.h>\n#include <infiniband/verbs.h>\n"
	for _, claim := range claims {
		source += fmt.Sprintf("_Static_assert(%s, %q);\n", claim, claim)
	}
	compile(t, source, "-fsyntax-only")
	t.Logf("%d offsets, sizes and constants agree", len(claims))
}

func layoutClaims(t *testing.T, goName string, layout *types.Struct) []string {
	c, known := structures[goName]
	if !known {
		t.Fatalf("%s is missing from structures", goName)
	}
	sizes := types.SizesFor("gc", "amd64")
	claims := []string{fmt.Sprintf("%d %s sizeof(struct %s)", sizes.Sizeof(layout), c.size, c.name)}
	var fields []*types.Var
	for field := range layout.Fields() {
		fields = append(fields, field)
	}
	for i, offset := range sizes.Offsetsof(fields) {
		if fields[i].Name() == "_" {
			continue
		}
		member := reflect.StructTag(layout.Tag(i)).Get("c")
		claims = append(claims,
			fmt.Sprintf("offsetof(struct %s, %s) == %d", c.name, member, offset),
			fmt.Sprintf("sizeof(((struct %s *)0)->%s) == %d", c.name, member, sizes.Sizeof(fields[i].Type())))
	}
	return claims
}
