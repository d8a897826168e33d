package conf

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
)

// AddXML sets the properties of a Hadoop configuration file.
func (c Conf) AddXML(data []byte) error {
	var file struct {
		XMLName    xml.Name `xml:"configuration"`
		Properties []struct {
			Name           string `xml:"name"`
			Value          string `xml:"value"`
			NameAttribute  string `xml:"name,attr"`
			ValueAttribute string `xml:"value,attr"`
		} `xml:"property"`
	}
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = charset.NewReaderLabel
	if err := decoder.Decode(&file); err == io.EOF {
		return errors.New("it is not Hadoop's XML, with <property> elements in a <configuration>; give NAME=VALUE with -D")
	} else if err != nil {
		return err
	}
	for _, property := range file.Properties {
		name, value := strings.TrimSpace(cmp.Or(property.Name, property.NameAttribute)), cmp.Or(property.Value, property.ValueAttribute)
		if name != "" && value != "" {
			c.Set(name, value)
		}
	}
	return nil
}
