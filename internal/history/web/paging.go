package web

import (
	"net/http"
	"strconv"
)

// paging places one page in a long list. Previous and Next are links, or empty.
type paging struct {
	First, Last, Total int
	Previous, Next     string
}

// pageOf returns the items that a request's page parameter asks for.
func pageOf[T any](r *http.Request, items []T, size int) ([]T, paging) {
	query := r.URL.Query()
	number, _ := strconv.Atoi(query.Get("page")) // anything else is the first page
	number = max(1, min(number, (len(items)+size-1)/size))
	link := func(number int) string {
		query.Set("page", strconv.Itoa(number))
		return "?" + query.Encode() + "#list"
	}
	p := paging{First: (number-1)*size + 1, Last: min(number*size, len(items)), Total: len(items)}
	if number > 1 {
		p.Previous = link(number - 1)
	}
	if p.Last < p.Total {
		p.Next = link(number + 1)
	}
	return items[p.First-1 : p.Last], p
}
