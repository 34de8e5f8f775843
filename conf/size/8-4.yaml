# @package model
screen: 8
hidden: 4
space: {screen: null, hidden: null}
