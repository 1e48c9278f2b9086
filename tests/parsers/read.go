// Reads bodies into structs with encoding/json. readers.rs describes the lines.
package main

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"sort"
	"strings"
)

// The names that encoding/json accepts in a field's tag.
var taggable = regexp.MustCompile(`^[\pL\p{Nd}!#$%&()*+\-./:;<=>?@\[\]^_{|}~ ]+$`)

func typeFor(shape any) reflect.Type {
	fields, isObject := shape.(map[string]any)
	if !isObject {
		if shape == false {
			return reflect.TypeOf(json.RawMessage{})
		}
		return reflect.TypeOf(new(any)).Elem()
	}
	var keys []string
	for key, inner := range fields {
		if taggable.MatchString(key) {
			keys = append(keys, key)
		} else if inner != false {
			// No struct can hold this value, so a server would use a map.
			return typeFor(true)
		}
	}
	sort.Strings(keys)
	var declared []reflect.StructField
	for index, key := range keys {
		declared = append(declared, reflect.StructField{
			Name: fmt.Sprint("Field", index),
			Type: typeFor(fields[key]),
			Tag:  reflect.StructTag(fmt.Sprintf("json:%q", key)),
		})
	}
	return reflect.PointerTo(reflect.StructOf(declared))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	lines, out := bufio.NewScanner(os.Stdin), bufio.NewWriter(os.Stdout)
	defer out.Flush()
	lines.Buffer(nil, 64<<20)
	types := map[string]reflect.Type{}
	for lines.Scan() {
		shape, body, _ := strings.Cut(lines.Text(), "\t")
		if types[shape] == nil {
			var fields any
			if err := json.Unmarshal([]byte(shape), &fields); err != nil {
				panic(err)
			}
			types[shape] = typeFor(fields)
		}
		message := reflect.New(types[shape]).Interface()
		if json.Unmarshal(must(base64.StdEncoding.DecodeString(body)), message) == nil {
			out.Write(must(json.Marshal(message)))
		}
		out.WriteByte('\n')
	}
}
