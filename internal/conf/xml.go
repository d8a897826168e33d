package conf

import (
	"bytes"
	"encoding/xml"
	"strings"

	"golang.org/x/net/html/charset"
)

// AddXML sets the properties of a Hadoop configuration file.
func (c Conf) AddXML(data []byte) error {
	var file struct {
		XMLName    xml.Name `xml:"configuration"`
		Properties []struct {
			Name  string `xml:"name"`
			Value string `xml:"value"`
		} `xml:"property"`
	}
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = charset.NewReaderLabel
	if err := decoder.Decode(&file); err != nil {
		return err
	}
	for _, property := range file.Properties {
		if name := strings.TrimSpace(property.Name); name != "" && property.Value != "" {
			c.Set(name, property.Value)
		}
	}
	return nil
}
